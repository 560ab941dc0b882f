"""Turning a session into a brief: loading its history, writing the file, and recording it."""

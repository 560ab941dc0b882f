"""Carrying work from one session to the next, and showing where it has been."""

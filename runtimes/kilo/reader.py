"""Kilo's sessions are read by OpenCode's reader."""

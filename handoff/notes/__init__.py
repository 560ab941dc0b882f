"""Project notes: short handoffs that an agent writes itself, and a project's standing decisions.

A note is checked and redacted before it is kept, and a save happens whole or not at all.
"""

"""Keeps project notes: short handoffs that an agent writes itself, and a project's decisions.

A note is checked and redacted before it is kept, and a save happens whole or not at all. `draft.py`
parses a note, `storage.py` saves it, `auto_save.py` asks an agent for one, and `priming.py` gives
the newest to a new session.
"""

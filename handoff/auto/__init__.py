"""Saves a handoff automatically, from an agent's command hooks.

One is saved when the context passes a threshold, and one before a compaction. Tools are denied only
after a threshold save has worked, and only while the count is still over. Whatever goes wrong here,
the session goes on. `hook.py` is the entry point, `events.py` words the replies, and `session.py`
decides when to save.
"""

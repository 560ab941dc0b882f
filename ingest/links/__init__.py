"""Finds the handoffs between sessions. `docs/reference/links.md` describes each detector.

`stated.py` and `other_tools.py` find the links that one event states, as it passes through the
pipeline. The other modules infer links by comparing stored sessions, once a poll has ended.
"""

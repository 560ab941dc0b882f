"""Finds the handoffs between sessions. `docs/reference/links.md` describes each detector.

`stated.py` finds the links that one event states, as it passes through the pipeline. `search.py`
infers the others by comparing stored sessions, once a poll has ended. Its detectors are `plans.py`,
`files.py`, `pastes.py` and `commands.py`.
"""

"""Carries work from one session to the next, and shows where it has been.

A brief is built by the same code from a runtime's own file or, once that is gone, from the archive.
It is redacted before it is truncated, and nothing quoted in it can pass for a part of it.

- `brief/` writes a brief from events, and `export/` loads the events and saves the brief.
- `launch/`, `delivery/` and `mcp/` get a brief to an agent: by starting it, through a hook, or when
  it asks.
- `notes/` keeps the handoffs that agents write themselves, and `auto/` saves one automatically.
- `verify.py` finds which session used each brief, and `lineage/` shows the resulting chains.
"""

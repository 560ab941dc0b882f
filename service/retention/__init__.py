"""Controls what Beacon keeps: `forget.py`, `prune.py`, `redact.py` and `restore.py`.

Each operation takes the round's lock, so capture waits or spools meanwhile and loses nothing. An
operation that is interrupted leaves the store intact, and finishes when it is run again.

The other modules deal with what lies outside the store: briefs and other files, queued alerts, and
copies that Beacon cannot change.
"""

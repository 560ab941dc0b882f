"""Turns a session into a brief, writes the brief to a file, and records that it was issued.

`exporter.py` does all of that for the command and the dashboard. `briefing.py` makes the brief from
what `history_loader.py` and `worktree_state.py` read. `brief_files.py` writes it, and
`issued_briefs.py` records it.
"""

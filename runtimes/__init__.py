"""Everything that Beacon knows about each coding agent, in one folder for each.

`registry.py` lists the folders. A folder's `__init__.py` describes the agent: its names, where it
keeps its sessions, and how it is started. The other parts are optional, and are imported only when
they are needed:

- `reader` turns the agent's own files into events.
- `hooks.py` and `otlp.py` turn what the agent sends into events.
- `settings.py` says what Beacon installs in the agent's settings.
- `auto_handoff.py` lets the agent's command hooks drive the automatic handoff.

This package only translates. It knows nothing of DuckDB, redaction, rules or briefs.
"""

"""Installs and removes each agent's hooks, plugins and OTLP settings, and Beacon's service.

A change is planned in full before any file is written, and is undone if a step fails. Uninstalling
restores the earlier bytes of every file that nobody else has changed since.

`manage.py` installs and uninstalls, and `inspection.py` checks and repairs. `piece.py` defines an
installer, and there is one for each kind of thing that a runtime's `settings.py` can list. They
record their edits in `plan.py`, which writes the files and the ledger. `known_events.py` keeps out
the hook events that an agent's version would reject.
"""

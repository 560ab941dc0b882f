"""Runs programs in pseudo-terminals that the server owns, and lets viewers attach to them.

A terminal's output is always read, so no viewer, however slow, delays its program or another
viewer. Many viewers may watch, and one may type. When a terminal ends, or the server dies, every
process that it started ends. A program's environment is passed on, and never logged or stored.

`terminals.py` holds a server's terminals, `terminal.py` is one of them, and `process.py` and
`supervisor.py` run its program. `screen/` keeps what it shows.
`attach/` lets the user's own terminal be a viewer.
"""

"""Keeps a terminal's screen on the server, and turns it back into output for a new viewer.

`emulator.py` follows the program's output with libghostty-vt, the core of the Ghostty terminal.
`drawing.py` writes the escape sequences that reproduce a copy of it, and `rows.py` writes its
cells. `mirror.py` fits it into a shell that only watches. `keeper.py` does all of that outside the
event loop.
"""

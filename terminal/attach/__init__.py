"""Lets the user's own terminal start a program on the server, and be its first viewer.

`client.py` runs in the user's shell, and `server.py` in the server. They talk over a socket that
only its owner can open, in the frames of `protocol.py`.
"""

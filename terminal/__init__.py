"""Pseudo-terminals that the server owns, and the viewers that attach to them.

A terminal is always drained, so no viewer, however slow, holds up its program or another viewer.
Many may watch and one may type. When a terminal ends, or the server dies, all that it started ends.
A program's environment is passed on, and never logged or stored.
"""

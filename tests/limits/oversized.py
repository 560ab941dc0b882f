"""Inputs that are larger than the memory allowed, and cost next to nothing to make."""

import os

MIB = 1 << 20
TWO_GIB = 2 << 30
DEEP_JSON = "[" * 200_000 + "]" * 200_000


def huge(home, name, start=""):
    """A sparse file."""
    path = home.write(name, start)
    os.truncate(path, TWO_GIB)
    return path

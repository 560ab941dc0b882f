"""The `beacon` command: parse arguments, call one function, print.

A command's module is imported only when it runs, so an idle sync starts quickly. Every error
exits 1 with one message and no traceback.
"""

from .root import main

__all__ = ["main"]

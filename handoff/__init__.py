"""Carrying work from one session to the next, and showing where it has been.

A brief is built by the same code from a runtime's own file or, once that is gone, from the archive.
It is redacted before it is cut, and nothing quoted in it can pass for a part of it.
"""

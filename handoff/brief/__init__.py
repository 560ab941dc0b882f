"""Turns a session's events into a brief, and estimates what reading it would cost.

Everything here takes redacted events and returns values. It touches no file, store or network, and
calls no model, so a brief is the same whether its events came from a transcript or the archive.
Start at `document.py`, which assembles the sections of `sections.py`.
"""

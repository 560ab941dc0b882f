"""Finds the failures that a session did not get past, and describes them.

`runs.py` finds the checks in a command line, with `shell.py`, `checks.py` and `pipes.py`.
`verdicts.py` decides how each check ended, with the help of `outputs.py`. `tracking.py` follows
the failures through the timeline, and asks `coverage.py` whether a later run settles one.
`paragraphs.py` writes what is left. To teach it a new tool, add to `programs.py` and `outputs.py`.
"""

"""Finds the failures that a session did not get past, and describes them.

`shell.py` splits a command line, and `programs.py` and `checks.py` say what each part checks.
`verdicts.py` decides how each check ended, with the help of `outputs.py`. `tracking.py` follows
the failures through the timeline, and asks `coverage.py` whether a later run settles one.
`paragraphs.py` writes what is left.
"""

from .paragraphs import Failures

__all__ = ["Failures"]

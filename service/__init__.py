"""What composes the rest: a round of work, the watch that repeats it, status and the demo.

A round that is cut short leaves a mark, and the next one finishes its work. A round with nothing
to do never imports DuckDB.
"""

from .round import Round, run_round

__all__ = ["Round", "run_round"]

"""Combines the other packages into the operations that the commands run.

`round.py` runs one round of capture, `watch.py` repeats it, and `serve.py` adds the receivers and
the dashboard. `retention/` removes and redacts what is stored. Most other modules do the work of
the command of the same name.

A round that is interrupted leaves a marker file, and the next round finishes its work. A round with
nothing to do never imports DuckDB.
"""

from .round import Round, run_round

__all__ = ["Round", "run_round"]

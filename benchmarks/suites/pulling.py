"""A second machine's first pull of the whole history, and its syncs after that."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from time import perf_counter

import psutil

from .. import report
from ..homes import history_home
from ..programs import BEACON, query
from ..workspace import MEGABYTE, Options, progress
from .scale import peak_bytes

PEERS = ()

_TOTALS = """SELECT (SELECT count(*) FROM facts) AS facts, (SELECT count(*) FROM handoffs) AS links,
    count(*) AS chains, round(sum(cost_usd), 4) AS cost_usd FROM chains"""


def run(options: Options) -> Iterator[report.Row]:
    with history_home(options.megabytes) as (home, _):
        progress("import and forward")
        BEACON.run(home, "sync")
        other, location = home / "other", f'location = "{home / "lake"}"\n'
        (home / ".beacon/endpoint/config.toml").write_text(
            f'[[forward]]\ntype = "parquet"\nretention = "full"\n{location}'
        )
        BEACON.run(home, "forward", "run")
        (other / ".beacon/endpoint").mkdir(parents=True)
        (other / ".beacon/endpoint/config.toml").write_text(f"[[pull]]\n{location}")

        progress("first pull")
        start = perf_counter()
        with ThreadPoolExecutor(1) as pool, BEACON.started(other, "sync") as process:
            peak = peak_bytes(psutil.Process(process.pid), pool.submit(BEACON.finish, process))
        yield report.figure("First pull", perf_counter() - start, "s", None)
        yield report.figure("First pull, memory", peak / MEGABYTE, "MB", None)
        idle = median(BEACON.seconds(other, "sync") for _ in range(options.runs))
        yield report.figure("Sync with nothing new to pull", idle, "s", None)
        (sent,), (pulled,) = query(home, _TOTALS), query(other, _TOTALS)
        wrong = [f"{k}: {pulled[k]}, and not {sent[k]}" for k in sent if sent[k] != pulled[k]]
        yield report.differences_row("Totals that differ between the machines", wrong)

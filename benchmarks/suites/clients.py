"""What a DuckDB client that has the store open adds to a sync, at ten times the size."""

import subprocess
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from .. import report
from ..homes import NextPrompt, history_home
from ..programs import BEACON, query
from ..workspace import MEGABYTE, BenchError, Options, progress

PEERS = ()

_CLIENT = """
import sys, duckdb
client = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read-only")
if sys.argv[2] == "read-write":
    client.execute("CREATE OR REPLACE TABLE mine AS SELECT 1")
print(flush=True)
sys.stdin.read()
"""
_NOISE = 1.1
"""How much longer than another a sync can take, and still count as taking no longer."""


def run(options: Options) -> Iterator[report.Row]:
    with history_home(10 * options.megabytes) as (home, truth):
        claude = [each for each in truth["sessions"] if each["harness"] == "claude_code"]
        transcript = home / min(claude, key=lambda session: session["bytes"])["path"]
        added: list[str] = []

        def sync_one_line() -> float:
            prompt = NextPrompt(transcript)
            prompt.append()
            added.append(prompt.text)
            return BEACON.seconds(home, "sync")

        progress("import")
        BEACON.run(home, "sync")
        yield report.figure("Store size", BEACON.stored_bytes(home) / MEGABYTE, "MB")
        for mode in ("read-only", "read-write"):
            progress(f"a {mode} client")
            alone: list[float] = []
            first: list[float] = []
            later: list[float] = []
            for _ in range(options.runs):
                alone.append(sync_one_line())
                with _client(home, mode):
                    first.append(sync_one_line())
                    later.append(sync_one_line())
                BEACON.run(home, "sync")
            extra, base = median(first) - median(alone), ("no client", median(alone))
            yield report.figure(f"Added to the first sync, {mode} client", extra, "s", at_most=2)
            yield report.ratio(f"A later sync, {mode} client", median(later), "s", base, _NOISE)
        stored = query(home, f"select distinct prompt_text from facts where prompt_text in {added}")
        if len(stored) != len(added):
            raise BenchError(f"Beacon stored {len(stored)} of {len(added)} new prompts.")


@contextmanager
def _client(home: Path, mode: str) -> Generator[None]:
    store = home / BEACON.data_folder / "endpoint/beacon.duckdb"
    command = [str(BEACON.environment / "bin/python"), "-c", _CLIENT, str(store), mode]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        if not (client.stdout and client.stdout.readline()):
            raise BenchError(f"the client could not open {store}.")
        yield

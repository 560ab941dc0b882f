"""How long each page takes over ten times the history, while a sync keeps writing."""

import http.client
import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median
from urllib.parse import urlsplit

from .. import report
from ..homes import NextPrompt, history_home
from ..programs import BEACON
from ..workspace import BenchError, Options, progress

PEERS = ()


def run(options: Options) -> Iterator[report.Row]:
    with history_home(options.megabytes * 10) as (home, truth):
        progress("import")
        BEACON.run(home, "sync")
        by_size = sorted(truth["sessions"], key=lambda session: session["bytes"])
        growing = next(home / each["path"] for each in by_size if each["harness"] == "claude_code")
        pages = {
            "Sessions": "/",
            "The largest session": f"/session/{by_size[-1]['id']}",
            "A session in a chain": f"/session/{truth['links'][0]['session_id']}",
            "Continue in…": f"/session/{by_size[-1]['id']}/continue",
            "Lineage": "/lineage",
            "Alerts": "/alerts",
            "Usage": "/usage?days=0",
            "Health": "/health",
            "Search": "/?q=half-cent",
        }
        with (
            BEACON.started(home, "sync", "--watch"),
            BEACON.started(home, "dashboard", "--port", "0", "--no-open") as dashboard,
        ):
            link = dashboard.stdout.readline().split()[-1] if dashboard.stdout else ""
            for name, path in pages.items():
                seconds: list[float] = []
                for _ in range(options.runs):
                    NextPrompt(growing).append()
                    seconds.append(_seconds(link, path))
                yield report.figure(name, median(seconds), "s", 1 if name == "Search" else 0.3)


def _seconds(link: str, path: str) -> float:
    headers = {"Authorization": f"Bearer {link.partition('token=')[2]}"}
    with closing(http.client.HTTPConnection(urlsplit(link).netloc, timeout=60)) as connection:
        start = time.perf_counter()
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        response.read()
        if response.status != 200:
            raise BenchError(f"{path} answered {response.status}.")
        return time.perf_counter() - start

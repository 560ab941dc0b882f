"""How long each page takes over ten times the history, while a sync keeps writing."""

import http.client
import json
import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median
from urllib.parse import urlsplit

from .. import report
from ..homes import Json, NextPrompt, history_home
from ..programs import BEACON
from ..workspace import BenchError, Options, progress

PEERS = ()


def run(options: Options) -> Iterator[report.Row]:
    with history_home(options.megabytes * 10) as (home, truth):
        progress("import")
        BEACON.run(home, "sync")
        by_size = sorted(truth["sessions"], key=lambda session: session["bytes"])
        growing = next(home / each["path"] for each in by_size if each["harness"] == "claude_code")
        with (
            BEACON.started(home, "sync", "--watch"),
            BEACON.started(home, "dashboard", "--port", "0", "--no-open") as dashboard,
        ):
            link = dashboard.stdout.readline().split()[-1] if dashboard.stdout else ""
            for name, path in pages_of(truth).items():
                seconds: list[float] = []
                for _ in range(options.runs):
                    NextPrompt(growing).append()
                    seconds.append(seconds_for(link, path))
                yield report.figure(name, median(seconds), "s", 1 if name == "Search" else 0.3)


def pages_of(truth: Json) -> dict[str, str]:
    largest = max(truth["sessions"], key=lambda session: session["bytes"])["id"]
    return {
        "Sessions": "/",
        "The largest session": f"/session/{largest}",
        "A session in a chain": f"/session/{truth['links'][0]['session_id']}",
        "Continue in…": f"/session/{largest}/continue",
        "Lineage": "/lineage",
        "Alerts": "/alerts",
        "Usage": "/usage?days=0",
        "Health": "/health",
        "Search": "/?q=half-cent",
    }


def seconds_for(link: str, path: str) -> float:
    start = time.perf_counter()
    ask(link, path)
    return time.perf_counter() - start


def ask(link: str, path: str, body: Json | None = None) -> bytes:
    headers = {"Authorization": f"Bearer {link.partition('token=')[2]}"}
    with closing(http.client.HTTPConnection(urlsplit(link).netloc, timeout=60)) as connection:
        connection.request(
            "POST" if body else "GET", path, json.dumps(body) if body else None, headers
        )
        response = connection.getresponse()
        if response.status != 200:
            raise BenchError(f"{path} answered {response.status}: {response.read()[:200]!r}")
        return response.read()

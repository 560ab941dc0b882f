"""One more command in a session of 8,000, against a short one, under rules of eight steps."""

import json
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from typing import NamedTuple

from .. import report
from ..programs import BEACON, query
from ..workspace import WORK, Options, progress

PEERS = ()

_LONG, _SHORT = 8000, 20
_STEPS = 8
_START = datetime(2026, 10, 1, tzinfo=UTC)


class Case(NamedTuple):
    """A rule. The commands are a second apart, and each matches every step but perhaps the last."""

    name: str
    alerts: int | None
    """How many the long session should have. It is None if the rule repeats."""
    window: str = "24h"
    order: str = "any"
    last_step: str = "make"
    """The start of the commands that match the last step."""


_CASES = (
    Case("any order, every step matches", 1),
    Case("any order, a finding for every command", None, window="1h"),
    Case("any order, the window is too short", 0, window="5s"),
    Case("any order, the last step never matches", 0, last_step="never"),
    Case("any order, the last step matches at the end", 1, last_step="make 00799"),
    Case("in order, the window is too short", 0, window="5s", order="sequence"),
)


def run(options: Options) -> Iterator[report.Row]:
    folder = WORK / "correlations"
    for case in _CASES:
        progress(case.name)
        shutil.rmtree(folder, ignore_errors=True)
        yield from _measure(folder, case, options.runs)
    shutil.rmtree(folder)


def _measure(folder: Path, case: Case, runs: int) -> Iterator[report.Row]:
    homes = {count: folder / str(count) for count in (_LONG, _SHORT)}
    syncs: dict[int, list[float]] = {count: [] for count in homes}
    for count, home in homes.items():
        install_rule(home, case)
        append_commands(home, range(count))
        BEACON.run(home, "sync")
    for number in range(runs):
        for count, home in homes.items():
            append_commands(home, range(count + number, count + number + 1))
            syncs[count].append(BEACON.seconds(home, "sync"))
    short = f"{_SHORT} commands", median(syncs[_SHORT])
    yield report.ratio(f"Sync: {case.name}", median(syncs[_LONG]), "s", short, at_most=2)
    scan = BEACON.seconds(homes[_LONG], "scan")
    yield report.figure("A scan of that session (one run)", scan, "s")
    (counts,) = query(
        homes[_LONG],
        """SELECT count(*) AS commands, (SELECT count(*) FROM alerts) AS alerts
        FROM events WHERE action = 'command.executed'""",
    )
    alerts = _LONG + runs - (_STEPS - 1) if case.alerts is None else case.alerts
    found, expected = (counts["commands"], counts["alerts"]), (_LONG + runs, alerts)
    yield report.Row(
        "Its commands and alerts", str(found), target=str(expected), met=found == expected
    )


def install_rule(home: Path, case: Case) -> None:
    starts = ["make"] * (_STEPS - 1) + [case.last_step]
    steps = [
        {"id": f"step-{number}", "match": f'e.command.command.startsWith("{start}")'}
        for number, start in enumerate(starts)
    ]
    correlation = {
        "scope": "session",
        "window": case.window,
        "order": case.order,
        "steps": steps,
        "repeat": case.alerts is None,
    }
    rule = {
        "id": "eight-steps",
        "version": 1,
        "title": "Eight steps",
        "severity": "low",
        "status": "deprecated",  # Such a rule needs no tests, and runs like any other.
        "posture": "detect",
        "emit": {"reason": "All eight steps matched."},
        "correlation": correlation,
    }
    path = home / ".beacon/endpoint/rules/eight-steps.rule.yaml"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(rule))


def append_commands(home: Path, numbers: range) -> None:
    path = home / ".claude/projects/-work-shop/long.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        for number in numbers:
            file.writelines(json.dumps(record) + "\n" for record in _command(number))


def _command(number: int) -> Iterator[dict[str, object]]:
    """Yield Claude Code's records of one call and its result."""
    key, arguments = f"toolu_{number}", {"command": f"make {number:06d}"}
    blocks = {
        "assistant": {"type": "tool_use", "id": key, "name": "Bash", "input": arguments},
        "user": {"type": "tool_result", "tool_use_id": key, "content": "Done."},
    }
    for role, block in blocks.items():
        yield {
            "type": role,
            "uuid": f"{role}-{number}",
            "sessionId": "long",
            "cwd": "/work/shop",
            "timestamp": (_START + timedelta(seconds=number)).isoformat(),
            "message": {"role": role, "content": [block]},
        }

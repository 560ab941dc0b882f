"""The `beacon sync` command, and the parts that `beacon endpoint RUNTIME sync` shares."""

import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import click

from ..core.errors import BeaconError
from ..core.model.times import parse_duration
from ..service.round import Round, found_targets
from ..sync.targets import Report, Target
from .options import store_dir_option
from .sync_output import print_problems, report_rounds, sync_once

F = TypeVar("F", bound=Callable[..., Any])

_MIN_INTERVAL_SECONDS = 5


def sync_options(command: F) -> F:
    for option in (
        click.option(
            "--interval",
            metavar="DURATION",
            help="With --watch, also sync this often. The default is 1m.",
        ),
        click.option(
            "--watch", "keep_watching", is_flag=True, help="Keep running, and sync each change."
        ),
        click.option(
            "--print",
            "to_stdout",
            is_flag=True,
            help="Print every event as a redacted line of JSON, and store nothing.",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON."),
    ):
        command = option(command)
    return command


@click.command()
@store_dir_option
@sync_options
def sync(roots: dict[str, Path], **options: Any) -> None:
    """Read what is new in every agent's files into the store."""
    for root in roots.values():
        if not root.exists():
            raise click.BadParameter(f"{root} does not exist.", param_hint="--store-dir")
    run_sync(lambda: found_targets(roots), _summary_of_all, **options)


def run_sync(
    find_targets: Callable[[], Sequence[Target]],
    summarise: Callable[[Round], dict[str, object]],
    *,
    as_json: bool,
    to_stdout: bool,
    keep_watching: bool,
    interval: str | None,
) -> None:
    """Sync once, keep watching, or print the events, as the options ask. Then exit."""
    # The default is not parsed, since compiling the parser's patterns would add 2 ms to every sync.
    every = timedelta(minutes=1) if interval is None else parse_duration(interval)
    if every.total_seconds() < _MIN_INTERVAL_SECONDS:
        raise BeaconError(f"--interval {interval} is too short. The shortest is 5s.")
    if to_stdout and keep_watching:
        raise BeaconError("--print reads everything once, so it cannot --watch. Drop one of them.")
    if to_stdout:
        sys.exit(_print_events(find_targets()))
    if keep_watching:
        from ..service.watch import watch

        with _unwinding_on_sigterm(), closing(watch(find_targets, every)) as rounds:
            report_rounds(rounds, summarise if as_json else None)
    sys.exit(sync_once(find_targets(), summarise if as_json else None))


@contextmanager
def _unwinding_on_sigterm() -> Generator[None]:
    """Leave the block on SIGTERM as on Ctrl-C, so that it cleans up. Then die of the signal."""
    import signal

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        if signal.signal(signal.SIGTERM, signal.SIG_DFL) is not interrupt:
            signal.raise_signal(signal.SIGTERM)


def summary_of(done: Round, unit: str = "sessions") -> dict[str, object]:
    """Return the round's JSON summary.

    Its `errors` counts every problem that decides the exit code, including those in sessions that
    were read because a link leads to them.
    """
    return _counts_of(done.reports, unit) | {"errors": len(done.problems)}


def _counts_of(reports: Sequence[Report], unit: str = "sessions") -> dict[str, object]:
    return {
        unit: sum(report.sessions for report in reports),
        f"{unit}_changed": sum(report.sessions_changed for report in reports),
        "events_emitted": sum(report.events_emitted for report in reports),
        "errors": sum(len(report.problems) for report in reports),
        "malformed_lines": sum(report.malformed_lines for report in reports),
        "partial_sessions": sum(report.partial_sessions for report in reports),
    }


def _summary_of_all(done: Round) -> dict[str, object]:
    runtimes = {report.harness: _counts_of([report]) for report in done.reports}
    others = {"spooled_events": done.spooled_events, "pulled_events": done.pulled_events}
    return summary_of(done) | others | {"runtimes": runtimes}


def _print_events(targets: Sequence[Target]) -> int:
    """Print every event as a line of JSON, and return the exit code."""
    from ..core.model.text import to_json
    from ..core.model.to_agent_beacon import to_agent_beacon
    from ..sync.printing import every_event

    warnings: list[str] = []
    problems: list[str] = []
    for sequence, event in enumerate(every_event(targets, warnings, problems), 1):
        print(to_json(to_agent_beacon(event) | {"sequence": sequence}))
    print_problems(warnings, problems)
    return 1 if problems else 0

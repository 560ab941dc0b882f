"""The `beacon sync` command, and the parts that `beacon endpoint RUNTIME sync` shares."""

import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import click

from ..core.errors import BeaconError
from ..core.model.times import parse_duration
from ..runtimes.registry import BY_HARNESS
from ..service.round import Round, found_targets, run_round
from ..sync.poll import OnProgress, Report, Target
from .options import store_dir_option
from .output import say, warn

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
            _report_rounds(rounds, summarise if as_json else None)
    with _progress_bar() as on_progress:
        done = run_round(find_targets(), on_progress)
    _print_problems(done.warnings, done.problems)
    _report(done, summarise if as_json else None)
    sys.exit(1 if done.problems else 0)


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
    _print_problems(warnings, problems)
    return 1 if problems else 0


def _report_rounds(
    rounds: Iterable[Round | BeaconError], summarise: Callable[[Round], dict[str, object]] | None
) -> None:
    printer = ProblemPrinter()
    for number, outcome in enumerate(rounds):
        printer.print_new(outcome)
        if isinstance(outcome, Round) and (number == 0 or outcome.events_emitted):
            _report(outcome, summarise)
            sys.stdout.flush()


class ProblemPrinter:
    """Prints the warnings and errors of a process that runs many rounds.

    Each warning is printed once. An error is printed again only if it went away in between.
    """

    def __init__(self) -> None:
        self._warned: set[str] = set()
        self._problems: list[str] = []

    def print_new(self, outcome: Round | BeaconError) -> None:
        warnings = outcome.warnings if isinstance(outcome, Round) else []
        problems = outcome.problems if isinstance(outcome, Round) else [str(outcome)]
        _print_problems(
            [warning for warning in warnings if warning not in self._warned],
            [problem for problem in problems if problem not in self._problems],
        )
        self._warned.update(warnings)
        self._problems = problems


def _print_problems(warnings: list[str], problems: list[str]) -> None:
    for warning in warnings:
        warn(warning)
    for problem in problems:
        warn(problem, "error")


def _report(done: Round, summarise: Callable[[Round], dict[str, object]] | None) -> None:
    """Print the round's summary as JSON, or as text on a terminal.

    Otherwise print nothing, so that cron sends mail only when something went wrong.
    """
    if summarise:
        from ..core.model.text import to_json

        print(to_json(summarise(done)))
    elif sys.stdout.isatty():
        for report in done.reports + [other for other in done.followed if other.events_emitted]:
            say(
                f"{BY_HARNESS[report.harness].title}: {report.events_emitted:,} new events from "
                f"{report.sessions_changed:,} of {report.sessions:,} sessions"
                + (" that links lead to" if report in done.followed else "")
            )
        if done.spooled_events:
            say(f"Hooks and OTLP: {done.spooled_events:,} new events")
        if done.pulled_events:
            say(f"Other machines: {done.pulled_events:,} new events")
        if done.alerts:
            say(f"{done.alerts:,} new alert(s). `beacon alerts` lists them.")
        if not done.reports:
            say("No agent's sessions were found. `beacon status` shows where Beacon looks.")


@contextmanager
def _progress_bar() -> Generator[OnProgress | None]:
    if not (sys.stdout.isatty() and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Syncing", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)

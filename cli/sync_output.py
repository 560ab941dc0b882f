"""Runs a sync once and prints its results. A sync with no options needs no more than this."""

import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager

from ..core.errors import BeaconError
from ..runtimes.registry import BY_HARNESS
from ..service.round import Round, run_round
from ..sync.poll import OnProgress
from ..sync.targets import Target
from .output import say, warn


def sync_once(
    targets: Sequence[Target], summarise: Callable[[Round], dict[str, object]] | None = None
) -> int:
    """Sync the targets, and return the exit code. With `summarise`, print its result as JSON."""
    with _progress_bar() as on_progress:
        done = run_round(targets, on_progress)
    print_problems(done.warnings, done.problems)
    _report(done, summarise)
    return 1 if done.problems else 0


def report_rounds(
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
        print_problems(
            [warning for warning in warnings if warning not in self._warned],
            [problem for problem in problems if problem not in self._problems],
        )
        self._warned.update(warnings)
        self._problems = problems


def print_problems(warnings: list[str], problems: list[str]) -> None:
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

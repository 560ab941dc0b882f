"""Follows each failure through a timeline, until a later command gets past it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

from ....core.model import event as ev
from ..timeline import Timeline, TimelineEvent
from . import outputs
from .checks import Check
from .coverage import Fault, fault_of, settle
from .outputs import Output
from .pipes import Pipe
from .programs import CODE_CHECKS, Kind
from .runs import CommandLine, command_line
from .verdicts import passed_in_hooks, verdict_in_log, verdicts

# A run is compared with this many of the newest failures, which keeps the time linear. An older
# failure is closed only by an equal check.
_COMPARED = 24
_MAX_CHECKS_IN_A_LINE = 24


@dataclass
class Failure:
    """A check that failed, and that nothing has got past."""

    fault: Fault
    item: TimelineEvent
    commands_before: int
    requests_before: int
    commands_since: int = 0
    requests_since: int = 0
    is_outdated: bool = False
    """True for a result of CI that a push has followed."""


class Pass(NamedTuple):
    """The last run of one kind of check, such as tests, if that run passed."""

    item: TimelineEvent
    commands_since: int
    edits_since: int


def failures_and_passes(timeline: Timeline) -> tuple[list[Failure], list[Pass]]:
    """Return the failures that no later command got past, and the last passes, oldest first."""
    tracker = _Tracker()
    for item in timeline.of(ev.COMMAND, ev.PROMPT, ev.MODIFIED):
        if item.event.action == ev.COMMAND:
            tracker.add_command(item)
        elif item.event.action == ev.MODIFIED:
            tracker.edits += 1
        else:
            tracker.requests += item.history.is_request(item.event)
    return list(tracker.failures()), tracker.passes()


class _Tracker:
    def __init__(self) -> None:
        self.requests = self.edits = 0
        self._commands = 0
        self._open: dict[Check, Failure] = {}
        self._passed: dict[Kind, tuple[int, int, TimelineEvent]] = {}
        self._logs: dict[str, tuple[Check, TimelineEvent]] = {}
        self._command_line = cache(command_line)

    def failures(self) -> Iterator[Failure]:
        for failure in self._open.values():
            failure.commands_since = self._commands - failure.commands_before
            failure.requests_since = self.requests - failure.requests_before
            yield failure

    def passes(self) -> list[Pass]:
        by_command = {run[0]: run for run in self._passed.values()}
        return [
            Pass(item, self._commands - commands, self.edits - edits)
            for commands, edits, item in map(by_command.__getitem__, sorted(by_command))
        ]

    def add_command(self, item: TimelineEvent) -> None:
        event = item.event
        self._commands += 1
        folder = event.directory or item.history.session.directory or ""
        line = self._command_line(event.command or "", folder)
        self._read_logs(line, event.output)
        if not (runs := line.runs[-_MAX_CHECKS_IN_A_LINE:]):
            return
        output = Output(event.output)
        for run, verdict in zip(runs, verdicts(runs, event, output), strict=True):
            if verdict == "failed":
                self._add_failure(run.check, item, output)
            elif verdict != "unknown":
                is_certain = verdict == "passed" and not _ran_nothing(run.check, output)
                if is_certain and run.check.kind in CODE_CHECKS:
                    self._passed[run.check.kind] = self._commands, self.edits, item
                self._add_pass(run.check, output, run.pipe if verdict == "quiet" else None)
                for check in passed_in_hooks(run.check, output, folder) if self._open else ():
                    self._add_pass(check, output)
            else:
                for log in [run.pipe.log] if run.pipe.log else output.all(outputs.LOG_FILE):
                    self._logs[log] = run.check, item

    def _read_logs(self, line: CommandLine, text: str | None) -> None:
        """Take a check's verdict from a command that prints the file that the check wrote to."""
        for log in self._logs.keys() & line.looks_at:
            check, item = self._logs[log]
            output = Output(text)
            verdict = verdict_in_log(check, output)
            if verdict == "failed":
                self._add_failure(check, item, output)
                del self._logs[log]
            elif verdict == "passed":
                self._add_pass(check, output)

    def _add_pass(self, check: Check, output: Output, quiet: Pipe | None = None) -> None:
        """Close what a run got past. `quiet` is the pipe of a run that printed no verdict."""
        if not self._open or (check.tests and _ran_nothing(check, output)):
            return
        for earlier, failure in self._compared_with(check).items():
            if quiet and not failure.fault.is_gone_from(output, quiet.greps):
                continue
            if settle(failure.fault, check, has_passed=True):
                del self._open[earlier]
            elif (earlier.kind, check.kind) == ("ci", "push"):
                failure.is_outdated = True

    def _add_failure(self, check: Check, item: TimelineEvent, output: Output) -> None:
        self._passed = {
            kind: run
            for kind, run in self._passed.items()
            if kind != check.kind and run[2] is not item and "all" not in (kind, check.kind)
        }
        for earlier, failure in self._compared_with(check).items():
            if earlier == check or (
                failure.item is not item and settle(failure.fault, check, has_passed=False)
            ):
                del self._open[earlier]
        self._open[check] = Failure(fault_of(check, output), item, self._commands, self.requests)

    def _compared_with(self, check: Check) -> dict[Check, Failure]:
        newest = dict(islice(reversed(self._open.items()), _COMPARED))
        return newest | {check: self._open[check]} if check in self._open else newest


def _ran_nothing(check: Check, output: Output) -> bool:
    """Return whether a filter selected no test. Go says so for each package that has none."""
    return len(check.paths) == 1 and output.has(outputs.RAN_NOTHING)

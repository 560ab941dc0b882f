"""Describes the failures that are open in full, and those that were left long ago in a line."""

from collections.abc import Callable

from ....core.model.event import SessionKey
from ....core.model.text import printable
from ....core.regex import lazy_regex
from ..markdown import code, fenced, last, left_out, plural
from ..steps import outcome
from ..timeline import Timeline
from .checks import SCRATCH
from .outputs import CONFLICT
from .tracking import Failure, failures_and_passes

_NAMES_A_FAILURE = lazy_regex(
    r"^\s*E {2,}|\bFAIL|\bERROR|(?:Error|Exception)\b|(?i:\b(?:error|fatal)\b[:\[ ]"
    r"|\bfail(?:ed|ing|ure)|\bassert|\bpanic|^not ok\b|not found|no such file|denied)|[✗✕✖×●]"  # noqa: RUF001
)
_NAMES_A_SUCCESS = lazy_regex(r"\bPASS(?:ED)?\b|[✓✔]|\.\.\. ok$|^ok\b")
_SCRIPT = lazy_regex(r"\.(?:sh|py|[cm]?[jt]s|rb|ps1)\b")
_MAX_FAILURE_LINES = 10
_MAX_LINE_LENGTH = 300
_MAX_NOTES = 3
_NOTE_LENGTH = 100
# A failure is old once any of these pairs of commands and requests has followed it.
_OLD_AFTER = ((15, 3), (40, 1), (80, 0))
# A command that checks nothing is seldom rerun. Its failure matters only until the work moves on.
_MOVED_ON_AFTER = ((2, 1), (4, 0))


class Failures:
    """The failures that are still open in a timeline."""

    def __init__(self, timeline: Timeline, most: int) -> None:
        current: dict[int, Failure] = {}
        old: dict[int, Failure] = {}
        failures, self._passes = failures_and_passes(timeline)
        # A command line is listed once, however many of its checks failed.
        for failure in failures:
            is_incidental = _is_incidental(failure)
            age = _MOVED_ON_AFTER if is_incidental else _OLD_AFTER
            if not (failure.is_outdated or _is_past(failure, age)):
                current[id(failure.item)] = failure
            elif not is_incidental or _is_recent_script(failure):
                old[id(failure.item)] = failure
        self._count = len(current)
        self._newest = [
            (failure, _failure_lines(failure.fault.output.whole))
            for failure in last([*current.values()], most)
        ]
        self._old = [*old.values()]

    def paragraphs(self, count: int, length: int, origin: Callable[[SessionKey], str]) -> list[str]:
        """Describe the newest `count` failures. `origin` names a session other than the brief's."""
        paragraphs = [
            f"Still failing{origin(failure.item.history.key)}: "
            f"{_command(failure, length)} ({_ending(failure)})"
            + (f"\n{fenced(lines)}" if lines else "")
            for failure, lines in last(self._newest, count)
        ]
        notes = [
            f"Failed {plural(failure.commands_since, 'command')} and "
            f"{plural(failure.requests_since, 'request')} ago{origin(failure.item.history.key)}, "
            f"and not rerun: {_command(failure, min(length, _NOTE_LENGTH))}"
            for failure in last(self._old, min(_MAX_NOTES, max(count - self._count, 0)))
        ]
        unlisted = self._count + len(self._old) - len(paragraphs) - len(notes)
        return left_out(unlisted, "older failure") + notes + paragraphs

    def earlier_passes(self, shown: int, origin: Callable[[SessionKey], str]) -> list[str]:
        """Describe the checks that last passed before the newest `shown` commands."""
        return [
            f"Passed {plural(commands, 'command')}"
            # A command can change files too, so a count of no edits would claim too much.
            + (f" and {plural(edits, 'edit')}" if edits else "")
            + f" ago{origin(item.history.key)}: {code(item.event.command or '')}"
            for item, commands, edits in self._passes
            if 0 < shown <= commands
        ]


def _is_incidental(failure: Failure) -> bool:
    """Return whether the command is of a sort that an agent works round instead of rerunning."""
    check = failure.fault.check
    if check.kind == "merge":
        return not failure.fault.output.has(CONFLICT)
    is_experiment = check.scope[0].startswith(SCRATCH) and not check.folder.startswith(SCRATCH)
    is_no_check = check.kind in ("other", "install") and not check.is_task
    return is_experiment or is_no_check or check.ignores_settings


def _is_recent_script(failure: Failure) -> bool:
    return bool(_SCRIPT.search(failure.fault.check.name)) and not _is_past(failure, _OLD_AFTER)


def _is_past(failure: Failure, limits: tuple[tuple[int, int], ...]) -> bool:
    return any(
        failure.commands_since >= commands and failure.requests_since >= requests
        for commands, requests in limits
    )


def _command(failure: Failure, length: int) -> str:
    return code(failure.item.event.command or "", length)


def _ending(failure: Failure) -> str:
    event = failure.item.event
    return outcome(event) + ("" if event.failed else ", but its output shows a failure")


def _failure_lines(output: str) -> str:
    """Return the lines that name the failure, and the last line, which has the verdict."""
    lines = [line.rstrip() for line in printable(output).split("\n") if line.strip()]
    relevant = [
        at
        for at, line in enumerate(lines)
        if _NAMES_A_FAILURE.search(line[:1000])
        and ("FAIL" in line or not _NAMES_A_SUCCESS.search(line[:1000]))
    ]
    # Runners print details first and a summary that names every failure last.
    kept = relevant[:3] + relevant[3 - _MAX_FAILURE_LINES :] or range(len(lines))[-5:]
    return "\n".join(
        lines[at][:_MAX_LINE_LENGTH] for at in sorted({*kept, *range(len(lines))[-1:]})
    )

"""Finds the commands that were still failing when a session ended, and describes them."""

import re
from collections.abc import Callable, Sequence

from ...core.model import event as ev
from ...core.model.event import SessionKey
from ...core.model.text import printable
from .markdown import code, fenced, last, left_out
from .steps import outcome
from .timeline import Timeline, TimelineEvent

_NAMES_A_FAILURE = re.compile(
    r"^\s*E {2,}|\bFAIL|\bERROR|(?:Error|Exception)\b|(?i:\b(?:error|fatal)\b[:\[ ]"
    r"|\bfail(?:ed|ing|ure)|\bassert|\bpanic|^not ok\b|not found|no such file|denied)|[✗✕✖×●]"  # noqa: RUF001
)
_NAMES_A_SUCCESS = re.compile(r"\bPASS(?:ED)?\b|[✓✔]|\.\.\. ok$|^ok\b")
_IGNORED_WORDS = {"2>&1", "-q", "-qq", "-v", "-vv", "--quiet", "--verbose"}
_EXITS_1_FOR_NO_MATCH = re.compile(r"(?:git )?(?:grep|rg|test|\[|which|pgrep)\s")
_MAX_FAILURE_LINES = 10
_MAX_LINE_LENGTH = 300


class Failures:
    """The failures that are still open in a timeline."""

    def __init__(self, timeline: Timeline, most: int) -> None:
        found = open_failures(timeline.of(ev.COMMAND))
        self._count = len(found)
        self._newest = [
            (item, failure_lines(item.event.output or "")) for item in last(found, most)
        ]

    def paragraphs(self, count: int, length: int, origin: Callable[[SessionKey], str]) -> list[str]:
        """Describe the newest `count` failures. `origin` names a session other than the brief's."""
        paragraphs = [
            f"Still failing{origin(item.history.key)}: "
            f"{code(item.event.command or '', length)} ({outcome(item.event)})"
            + (f"\n{fenced(lines)}" if lines else "")
            for item, lines in last(self._newest, count)
        ]
        return left_out(self._count - count, "older failure") + paragraphs


def open_failures(runs: Sequence[TimelineEvent]) -> list[TimelineEvent]:
    """Return the commands whose latest run failed, oldest first.

    A run whose result is unknown changes nothing.
    """
    failing: dict[object, TimelineEvent] = {}
    for item in runs:
        event = item.event
        if event.command and (event.failed or event.exit_code == 0):
            same_run = tuple(word for word in event.command.split() if word not in _IGNORED_WORDS)
            failing.pop(same_run, None)
            found_nothing = event.exit_code == 1 and not (event.output or "").strip()
            if event.failed and not (found_nothing and _EXITS_1_FOR_NO_MATCH.match(event.command)):
                failing[same_run] = item
    return list(failing.values())


def failure_lines(output: str) -> str:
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

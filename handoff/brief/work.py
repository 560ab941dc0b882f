"""Finds what a session changed, and what is still open: its to-dos and its failing commands."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from ...core.model.text import printable
from ...core.model.todos import Todo, parse_todo_lines
from .timeline import TimelineEvent

_NAMES_A_FAILURE = re.compile(
    r"^\s*E {2,}|\bFAIL|\bERROR|(?:Error|Exception)\b|(?i:\b(?:error|fatal)\b[:\[ ]"
    r"|\bfail(?:ed|ing|ure)|\bassert|\bpanic|^not ok\b|not found|no such file|denied)|[✗✕✖×●]"  # noqa: RUF001
)
_NAMES_A_SUCCESS = re.compile(r"\bPASS(?:ED)?\b|[✓✔]|\.\.\. ok$|^ok\b")
_IGNORED_WORDS = {"2>&1", "-q", "-qq", "-v", "-vv", "--quiet", "--verbose"}
_EXITS_1_FOR_NO_MATCH = re.compile(r"(?:git )?(?:grep|rg|test|\[|which|pgrep)\s")
_MAX_FAILURE_LINES = 10
_MAX_LINE_LENGTH = 300


class ChangedFile(NamedTuple):
    path: str
    operations: list[str]
    changes: int


def todo_list(changes: Sequence[TimelineEvent]) -> tuple[SessionKey, list[Todo]] | None:
    """Return the latest to-do list with its session, or None if there never was one."""
    lists: dict[SessionKey, dict[str, Todo]] = {}
    last = None
    for event, history, _ in changes:
        if event.message_text is not None:
            last = history.key
            # A fork goes on with its parent's tasks. Any other session numbers its own afresh.
            inherited = lists.get((last[0], history.session.parent_session_id or ""), {})
            items = lists.setdefault(last, dict(inherited))
            if event.action == ev.TODO_LIST:
                items.clear()
            given = parse_todo_lines(event.message_text, has_ids=event.action == ev.TODO_ITEM)
            for number, todo in enumerate(given):
                key = todo.id or f"at {number}"
                old = items.get(key, Todo(f"task {todo.id}", "pending"))
                items[key] = Todo(todo.text or old.text, todo.status or old.status)
    return last and (last, [todo for todo in lists[last].values() if todo.status != "deleted"])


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


def changed_files(events: Sequence[Event]) -> list[ChangedFile]:
    """Return the files that were changed, with the most recently changed one last."""
    operations: dict[str, Counter[str]] = {}
    for event in events:
        if event.action == ev.MODIFIED and event.file_path:
            counts = operations[event.file_path] = operations.pop(event.file_path, Counter[str]())
            operation = event.file_operation or "modify"
            counts[operation] = counts.pop(operation, 0) + 1
    return [ChangedFile(path, list(counts), counts.total()) for path, counts in operations.items()]

"""Finds what a session changed, and how its to-do list last stood."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from ...core.model.todos import Todo, parse_todo_lines
from .timeline import TimelineEvent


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


def changed_files(events: Sequence[Event]) -> list[ChangedFile]:
    """Return the files that were changed, with the most recently changed one last."""
    operations: dict[str, Counter[str]] = {}
    for event in events:
        if event.action == ev.MODIFIED and event.file_path:
            counts = operations[event.file_path] = operations.pop(event.file_path, Counter[str]())
            operation = event.file_operation or "modify"
            counts[operation] = counts.pop(operation, 0) + 1
    return [ChangedFile(path, list(counts), counts.total()) for path, counts in operations.items()]


def relative(path: str, root: str | None) -> str:
    """Return the path relative to `root` if it lies inside, and otherwise as it is."""
    root = (root or "").rstrip("/\\")
    is_inside = root and path.startswith((f"{root}/", f"{root}\\"))
    return (path[len(root) + 1 :] if is_inside else "") or path

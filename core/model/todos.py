"""Converts to-do lists to and from the lines that an event holds: `- [pending] #3 Fix rounding`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .decoding import Json, as_list, as_object

_LINE = re.compile(r"^- \[([^\]\n]*)\] ?(.*)", re.MULTILINE)


class Todo(NamedTuple):
    """One item of an agent's to-do list."""

    text: str
    status: str
    """The status. Like the text, it is empty in an update that leaves it as it was."""
    id: str = ""


def todos_in(arguments: Json) -> list[Todo]:
    """Return the list in the arguments of a call to a to-do tool."""
    items = map(as_object, as_list(arguments.get("todos") or arguments.get("plan")))
    return [
        Todo(
            str(item.get("content") or item.get("step") or item.get("description") or ""),
            str(item.get("status") or "pending"),
        )
        for item in items
    ]


def todo_lines(todos: Iterable[Todo]) -> str:
    return "\n".join(
        " ".join([f"- [{todo.status}]", *([f"#{todo.id}"] if todo.id else []), *todo.text.split()])
        for todo in todos
    )


def parse_todo_lines(text: str, *, has_ids: bool) -> list[Todo]:
    todos = [Todo(rest, status) for status, rest in _LINE.findall(text)]
    if not has_ids:
        return todos
    parts = ((todo.status, todo.text.removeprefix("#").partition(" ")) for todo in todos)
    return [Todo(words, status, todo_id) for status, (todo_id, _, words) in parts]

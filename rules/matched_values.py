"""Says what a rule reads from an alert's events, and offers conditions for an exception."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from ..store import Database
from ..store.events import picking
from .expression import condition_sql, field_path
from .fields import fields
from .model import Rule
from .syntax import Node, parse

_LONGEST_OFFER = 2000
_OFFERED = {
    "command.command": "This command",
    "file.path": "This file",
    "tool.name": "This tool",
    "handoff.source_session_id": "This source",
    "session.project": "This project",
    "session.working_directory": "This folder",
    "branch": "This branch",
    "session.id": "This session",
    "harness.name": "This runtime",
}


class Matched(NamedTuple):
    """How a rule, as it is now and without its exceptions, sees one event."""

    is_match: bool
    values: dict[str, str]
    """The event's value for each field that the rule names, unless it has none."""


class Offer(NamedTuple):
    """A condition that is true of one event, because it names one of the event's own values."""

    label: str
    condition: str


def matched_values(
    database: Database, written: dict[str, Any], event_ids: Sequence[str]
) -> dict[str, Matched]:
    """Apply a rule that `show_rule` gave to each of these events."""
    keys = written.keys() & Rule.__struct_fields__
    expressions = msgspec.convert({key: written[key] for key in keys}, Rule).expressions()
    tests = [condition_sql(source) for path, source in expressions if path[-1] == "match"]
    names = list(dict.fromkeys(n for _, source in expressions for n in _fields_in(parse(source))))
    columns = [" OR ".join(f"({sql})" for sql in tests)]
    columns += [fields()[name].nullable for name in names]
    return {
        event_id: Matched(
            bool(is_match),
            {
                name: _wording(name, value)
                for name, value in zip(names, values, strict=True)
                if value not in (None, "")
            },
        )
        for event_id, is_match, *values in _read(database, columns, event_ids)
    }


def offers(database: Database, event_id: str) -> list[Offer]:
    """Return the conditions that an exception for this event is likely to be made of."""
    return [
        Offer(label, f"e.{name} == {_literal(value)}")
        for _, *values in _read(database, [fields()[n].nullable for n in _OFFERED], [event_id])
        for (name, label), value in zip(_OFFERED.items(), values, strict=True)
        if value and len(value) <= _LONGEST_OFFER
    ]


def _read(database: Database, columns: list[str], ids: Sequence[str]) -> list[tuple[Any, ...]]:
    condition, parameters = picking(database, ids)
    query = f"SELECT event_id::VARCHAR, {', '.join(columns)} FROM events WHERE {condition}"
    return database.run(query, **parameters)


def _fields_in(node: Node) -> Iterator[str]:
    if (path := field_path(node)) in fields():
        yield path
    else:
        for operand in node.operands:
            yield from _fields_in(operand)


def _wording(name: str, value: object) -> str:
    return str(value) if fields()[name].type == "string" else json.dumps(value, ensure_ascii=False)


def _literal(text: str) -> str:
    """Return the text as a CEL string, in which no character is invisible."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)

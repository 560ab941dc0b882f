"""Fills in the fields that a rule's reason names in braces, such as `{handoff.source_harness}`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple, Protocol

from ..core.model.text import one_line
from ..core.model.to_agent_beacon import COLUMN_OF
from ..store import Database
from ..store.paging import HAS_AN_ID, pages_of
from .correlation import MatchedHits
from .fields import fields
from .model import Compiled

_PLACEHOLDER = re.compile(r"\{(?:e\.)?([\w.]+)\}")
_TOTAL, _COUNT = "threshold.total", "threshold.count"
_MAX_VALUE_LENGTH = 200
_TEXT_COLUMNS = ("prompt_text", "message_text", "command", "tool_input", "output", "diff")


class Reason(NamedTuple):
    """A reason whose fields are filled in."""

    text: str
    without_text: str
    """The same, for a destination that gets no text. It keeps the braces of fields of text."""


class _Match(Protocol):
    @property
    def rule(self) -> Compiled: ...
    @property
    def hits(self) -> MatchedHits: ...
    @property
    def total(self) -> float | None: ...
    @property
    def event_count(self) -> int | None: ...


def fill_reasons(database: Database, matches: Sequence[_Match]) -> list[Reason | None]:
    """Return each match's reason, or None if it names no field."""
    by_template: dict[str, list[_Match]] = defaultdict(list)
    for match in matches:
        if _names_in(match.rule.reason):
            by_template[match.rule.reason].append(match)
    values = {
        template: _load_values(database, _names_in(template), its_matches)
        for template, its_matches in by_template.items()
    }
    return [
        _filled(match, values[match.rule.reason]) if match.rule.reason in values else None
        for match in matches
    ]


@cache
def _names_in(template: str) -> list[str]:
    names = dict.fromkeys(_PLACEHOLDER.findall(template))
    return [name for name in names if name in (_TOTAL, _COUNT) or name in fields()]


def _own_events(match: _Match) -> list[str]:
    """Return the events that a reason may quote, the last one first.

    Those of other sessions are left out, since the alert stays if such a session is forgotten.
    """
    return [hit.event_id for hit in reversed(match.hits) if hit.session == match.hits[-1].session]


def _load_values(
    database: Database, names: list[str], matches: Sequence[_Match]
) -> dict[str, dict[str, str]]:
    """Return the wording of each of these fields that an event has, by the event's id."""
    names = [name for name in names if name in fields()]
    columns = "".join(f", {fields()[name].nullable}" for name in names)
    return {
        event_id: {
            name: wording
            for name, value in zip(names, values, strict=True)
            if (wording := _wording(name, value))
        }
        for page in pages_of(database, matches, _own_events)
        for event_id, *values in database.run(
            f"SELECT event_id::VARCHAR{columns} FROM events WHERE {HAS_AN_ID}",
            ids=[event_id for match in page for event_id in _own_events(match)],
        )
    }


def _wording(name: str, value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return _number(value, is_dollars=name.endswith("_usd"))
        case list():
            members: list[object] = value  # pyright: ignore[reportUnknownVariableType]
            return one_line(", ".join(map(str, members)), _MAX_VALUE_LENGTH)
        case _:
            return one_line(str(value), _MAX_VALUE_LENGTH)


def _number(value: float, *, is_dollars: bool = False) -> str:
    if value.is_integer() and not is_dollars:
        return f"{value:,.0f}"
    return f"{value:.2g}" if 0 < abs(value) < 0.01 else f"{value:,.2f}"


def _filled(match: _Match, values: Mapping[str, Mapping[str, str]]) -> Reason:
    """Give each field its value in the latest event that has one."""
    events = [values.get(event_id, {}) for event_id in _own_events(match)]
    known = {
        name: next((event[name] for event in events if name in event), _absent(name))
        for name in _names_in(match.rule.reason)
        if name in fields()
    }
    if match.total is not None:
        known |= {_TOTAL: _number(match.total), _COUNT: f"{match.event_count:,}"}
    not_text = {name: value for name, value in known.items() if not _may_hold_text(name)}
    return Reason(_substituted(match.rule.reason, known), _substituted(match.rule.reason, not_text))


def _absent(name: str) -> str:
    return "false" if fields()[name].type == "bool" else "unknown"


def _may_hold_text(name: str) -> bool:
    """Return whether a field may quote a prompt, a reply, a command or a tool's input or output."""
    if name not in fields() or fields()[name].type in ("int", "double", "bool"):
        return False
    return name not in COLUMN_OF or COLUMN_OF[name] in _TEXT_COLUMNS


def _substituted(template: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)

"""Converts an event in agent-beacon's schema, such as a rule's fixture, to an `Event`."""

from collections.abc import Callable, Iterator
from math import isfinite
from typing import Any, cast

import msgspec

from .agent_beacon_schema import DERIVED, FIELD_TYPES
from .decoding import Json, as_list, as_object, text_of
from .event import Event
from .times import EPOCH, parse_timestamp
from .to_agent_beacon import COLUMN_OF, CONSTANTS

_RESULT_TEXT, _ARGUMENTS_TEXT, _INSTRUCTIONS_TEXT = DERIVED
_PYTHON_TYPES: dict[str, Any] = {
    "string": str,
    "int": int,
    "double": float,
    "bool": bool,
    "list<string>": list[str],
    "list<skill>": list[dict[str, str]],
    "json": Any,
}
# A stored event implies these by its other fields, unless its attributes say otherwise.
_IMPLIED: Json = {
    **dict.fromkeys((*CONSTANTS, "event.id", "tool.command", "tool.path", "command.output"), ""),
    **dict.fromkeys(("content.retention", "gen_ai.tool.name", _ARGUMENTS_TEXT), ""),
    **dict.fromkeys(("file.language", "mcp.method.name", "vcs.repository.url.full"), ""),
    **dict.fromkeys(("gen_ai.agent.name", "gen_ai.conversation.id", "gen_ai.request.model"), ""),
    **dict.fromkeys(("gen_ai.response.model", "vcs.ref.head.name", "vcs.ref.head.type"), ""),
    "content.included": False,
    "field_truncated": False,
    "sequence": 0,
}
_TEXT_COLUMNS = (
    *("event_id", "fact_id", "action", "category", "fidelity", "severity"),
    *("harness", "collection_method", "session_id", "user"),
)
_NOT_CONTENT = ("type", "mimeType", "annotations", "_meta", "sha256", "data", "blob")
_MAX_TEXT_LENGTH = 4096
_MAX_INSTRUCTIONS_LENGTH = 65_536


def flattened(record: Json, prefix: str = "") -> Json:
    """Return the event's fields by dotted name. Fields that may hold any JSON stay whole."""
    flat: Json = {}
    for key, value in record.items():
        name = f"{prefix}{key}"
        if isinstance(value, dict) and name not in FIELD_TYPES:
            flat |= flattened(cast(Json, value), f"{name}.")
        elif value is not None:
            flat[name] = value
    return flat


def typed_fields(record: Json) -> Json:
    """Return the schema's fields by dotted name. Raise ValueError if one has a wrong type."""
    return {
        name: _typed(name, value)
        for name, value in flattened(record).items()
        if name in FIELD_TYPES and name not in DERIVED
    }


def from_agent_beacon(record: Json, redact: Callable[[str], str]) -> Event:
    """Build an event in which a rule sees exactly the fields given.

    Raise ValueError if a field has a wrong type.
    """
    given = typed_fields(record)
    derived = {name: redact(text) for name, text in _derived(given, record)}
    moment = parse_timestamp(stated := given.pop("timestamp", None))
    if stated and not moment:
        raise ValueError(f'the timestamp "{stated}" is not a time like 2026-12-01T09:30:00Z')
    columns: Json = dict.fromkeys(_TEXT_COLUMNS, "")
    for name in given.keys() & COLUMN_OF.keys() - _IMPLIED.keys():
        columns[COLUMN_OF[name]] = given.pop(name)
    readable = {name: value for name, value in given.items() if FIELD_TYPES[name] != "json"}
    return Event(
        timestamp=moment or EPOCH,
        position=given.get("sequence", 0),
        output=derived.pop(_RESULT_TEXT, None),
        attributes=_IMPLIED | readable | derived,
        **columns,
    )


def _typed(name: str, value: object) -> Any:
    """Convert a value to its field's type, or raise ValueError."""
    kind = FIELD_TYPES[name]
    if kind == "string" and isinstance(value, int | float):
        return str(value).lower()
    try:
        typed = msgspec.convert(value, _PYTHON_TYPES[kind], strict=False)
    except msgspec.ValidationError:
        raise ValueError(f"{name} must be of the type {kind}") from None
    if kind == "double" and not isfinite(typed):
        raise ValueError(f"{name} must be a finite number")
    if kind == "int" and not -(2**63) <= typed < 2**63:
        raise ValueError(f"{name} is too large")
    return typed


def _derived(given: Json, record: Json) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each derived field, unless the event withholds its content."""
    content = as_object(record.get("content"))
    is_withheld = content and (
        not content.get("included") or content.get("retention") == "metadata"
    )
    result, arguments = (given.get(f"gen_ai.tool.call.{part}") for part in ("result", "arguments"))
    if result is not None and not is_withheld:
        yield _RESULT_TEXT, _truncate("\n".join(leaves(result)), _MAX_TEXT_LENGTH)
    if arguments is not None and result is None and not is_withheld:
        yield _ARGUMENTS_TEXT, _truncate("\n".join(leaves(arguments)), _MAX_TEXT_LENGTH)
    if (instructions := given.get("gen_ai.system_instructions")) and not is_withheld:
        parts = (_truncate(text, _MAX_TEXT_LENGTH) for text in _text_parts(instructions))
        yield _INSTRUCTIONS_TEXT, _truncate("\n".join(parts), _MAX_INSTRUCTIONS_LENGTH)


def leaves(value: object, *, is_block: bool = False) -> Iterator[str]:
    """Yield every string inside a JSON value, except the metadata of content blocks."""
    if isinstance(value, str):
        yield from filter(None, [value])
    for member in as_list(value):
        yield from leaves(member, is_block=isinstance(member, dict) and "type" in member)
    if isinstance(value, dict):
        for key, member in sorted(cast(Json, value).items(), key=lambda pair: str(pair[0])):
            if not (is_block and key in _NOT_CONTENT):
                yield from leaves(member, is_block=is_block and key in ("resource", "source"))


def _text_parts(instructions: object) -> Iterator[str]:
    for part in as_list(instructions) or [instructions]:
        block = as_object(part)
        if isinstance(part, str):
            yield part
        elif "parts" in block:
            yield from _text_parts(block["parts"])
        elif block.get("type", "text") == "text":
            yield text_of(block.get("content") or block.get("text"))


def _truncate(text: str, limit: int) -> str:
    """Return the start of the text, up to `limit` bytes."""
    return text.encode()[:limit].decode(errors="ignore")

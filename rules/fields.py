"""Defines the fields that a rule can name, and the SQL that reads each from a row of `events`."""

import json
from functools import cache
from typing import NamedTuple

from ..core.model.agent_beacon_schema import FIELD_TYPES, SKILL
from ..core.model.to_agent_beacon import COLUMN_OF, CONSTANTS
from ..store.database import quoted
from ..store.derived_fields import COST, COST_SQL, FROM_COLUMNS

_SQL_TYPES = {"string": "VARCHAR", "int": "BIGINT", "double": "DOUBLE", "bool": "BOOLEAN"}
_ZEROS = {"string": "''", "int": "0", "double": "0::DOUBLE", "bool": "false"}

_HAS_TEXT = "coalesce(prompt_text, message_text, command, output, diff, tool_input) IS NOT NULL"
_COMES_FROM_OUTSIDE = """
    action = 'file.read' OR category = 'mcp' OR starts_with(action, 'mcp.')
    OR concat(mcp_server, mcp_tool) <> ''
    OR regexp_matches(tool_name, '(?i)^mcp(__|:)|web.?(fetch|search)|^fetch')
    OR regexp_matches(coalesce(attributes ->> '$."tool.path"', file_path), '(?i)^https?://')
"""
_ARGUMENT_TEXTS = """
    CASE WHEN json_valid(tool_input) THEN array_to_string(list_filter(
        json_extract_string(tool_input, '$..*'),
        lambda text, number: json_type(tool_input, '$..*')[number] = 'VARCHAR'
    ), chr(10)) ELSE tool_input END
"""

# This SQL gives a field's value when the event's attributes do not.
_FALLBACKS = {
    **{name: quoted(value) for name, value in CONSTANTS.items()},
    **FROM_COLUMNS,
    "timestamp": "strftime(nullif(timestamp, 'epoch'), '%Y-%m-%dT%H:%M:%S.%f000Z')",
    "sequence": "position",
    "event.id": "event_id::VARCHAR",
    "field_truncated": "truncated",
    "tool.command": "command",
    "tool.path": "file_path",
    "command.output": "CASE WHEN category = 'command' THEN output END",
    "content.included": _HAS_TEXT,
    "content.retention": f"CASE WHEN {_HAS_TEXT} THEN 'full' END",
    "gen_ai.tool.call.result_text": f"CASE WHEN {_COMES_FROM_OUTSIDE} THEN output END",
    "gen_ai.tool.call.arguments_text": f"""CASE WHEN action = 'tool.invoked'
        THEN concat_ws(chr(10), command, file_path, {_ARGUMENT_TEXTS}) END""",
}


class Field(NamedTuple):
    """A field's CEL type, and the SQL that reads it."""

    type: str
    nullable: str
    """The SQL for the field, which gives NULL where the field is absent."""

    @property
    def value(self) -> str:
        """Return SQL that gives the type's zero value where the field is absent, as CEL does."""
        return f"coalesce({self.nullable}, {_ZEROS.get(self.type, '[]')})"

    @property
    def presence(self) -> str:
        """Return the SQL for `has()`. A number counts even when 0, and the rest unless empty."""
        if self.type in ("int", "double"):
            return f"({self.nullable} IS NOT NULL)"
        return f"({self.value} <> {_ZEROS.get(self.type, '[]')})"


@cache
def fields() -> dict[str, Field]:
    return {
        name: Field(kind, " ".join(_source(name, kind).split()))
        for name, kind in FIELD_TYPES.items()
        if kind != "json"
    }


def with_cost_read_once(sql: str) -> str:
    """Return SQL that means the same, and looks the cost up once however often it is named.

    DuckDB would price the calls again for each mention, and allows no subquery in the lambdas that
    `exists` and `all` become.
    """
    if COST_SQL not in sql:
        return sql
    return (
        f"list_transform([{COST_SQL}], lambda call_cost: {sql.replace(COST_SQL, 'call_cost')})[1]"
    )


def _source(name: str, kind: str) -> str:
    """Return the SQL that reads a field from its column, or from the event's attributes."""
    if name in COLUMN_OF and name not in _FALLBACKS:
        return f'"{COLUMN_OF[name]}"::{_SQL_TYPES[kind]}'
    path = quoted(f'$."{name}"')
    if kind.startswith("list"):
        # NULL stands for an error, so no member may be one.
        shape, member = '["VARCHAR"]', "coalesce(given, '')"
        if kind == "list<skill>":
            shape = json.dumps([dict.fromkeys(SKILL, "VARCHAR")])
            member = "{" + ", ".join(f"{key}: coalesce(given.{key}, '')" for key in SKILL) + "}"
        return f"list_transform(from_json(attributes -> {path}, '{shape}'), lambda given: {member})"
    given = f"TRY_CAST(attributes ->> {path} AS {_SQL_TYPES[kind]})"
    if name == COST:
        return f"coalesce({COST_SQL}, {given})"
    return f"coalesce({given}, {_FALLBACKS[name]})" if name in _FALLBACKS else given

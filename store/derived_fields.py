"""Defines the rule fields that have no column, and are worked out whenever they are read.

Each is a SQL expression over one row of `events`. Rules and the events of a finding use the same
SQL, so a finding shows the values that its rule saw.
"""

from collections.abc import Collection

from msgspec.structs import replace

from ..core.model.event import MCP, USAGE, Event
from .database import Database
from .events import events_by_id, picking

COST = "gen_ai.usage.cost_usd"

# A duplicate from another channel has the cost of the fact that it repeats. The columns are renamed
# so that `event_id` and `fact_id` mean those of the outer row.
COST_SQL = (
    "(SELECT arg_max_null(call_usd, (priced_event = event_id)::INTEGER) FROM ("
    "SELECT event_id AS priced_event, fact_id AS priced_fact, cost_usd AS call_usd "
    "FROM usage) WHERE priced_fact = fact_id)"
)

FROM_COLUMNS = {
    "file.language": r"nullif(regexp_extract(file_path, '\.([^./]+)$', 1), '')",
    "gen_ai.agent.name": "harness",
    "gen_ai.conversation.id": "session_id",
    "gen_ai.request.model": "model",
    "gen_ai.response.model": f"CASE WHEN action = '{USAGE}' THEN model END",
    "gen_ai.tool.name": "tool_name",
    "gen_ai.context.used_tokens": f"""CASE WHEN action = '{USAGE}' AND NOT is_total THEN
        TRY_CAST(input_tokens::HUGEINT + cache_read_tokens + cache_write_tokens AS BIGINT) END""",
    "mcp.method.name": f"CASE WHEN action = '{MCP}' THEN 'tools/call' END",
    # Git calls a checkout that is on no branch HEAD.
    "vcs.ref.head.name": "nullif(branch, 'HEAD')",
    "vcs.ref.head.type": "CASE WHEN branch NOT IN ('', 'HEAD') THEN 'branch' END",
    "vcs.repository.url.full": """CASE WHEN starts_with(repository, '/') THEN 'file://'
        ELSE 'https://' END || nullif(repository, '')""",
}
"""The SQL for each field that follows from the row's columns, unless its attributes give it."""


def events_with_derived_fields(database: Database, ids: Collection[str]) -> dict[str, Event]:
    """Return these events by id, with the derived fields among their attributes."""
    return with_derived_fields(database, events_by_id(database, ids))


def with_derived_fields(database: Database, events: dict[str, Event]) -> dict[str, Event]:
    """Add the derived fields to the attributes of these events, which are by id."""
    if not events:
        return events
    has_usage = any(event.action == USAGE for event in events.values())
    condition, parameters = picking(database, events.keys())
    rows = database.run(
        f"""SELECT event_id::VARCHAR, {COST_SQL if has_usage else "NULL"},
            {", ".join(FROM_COLUMNS.values())}
        FROM events WHERE {condition}""",
        **parameters,
    )
    for event_id, cost, *values in rows:
        event = events[event_id]
        attributes = dict(zip(FROM_COLUMNS, values, strict=True)) | (event.attributes or {})
        attributes |= {} if cost is None else {COST: cost}
        events[event_id] = replace(event, attributes=attributes)
    return events

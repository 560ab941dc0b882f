"""Sum tokens and their cost over the whole store, and count what it has of each runtime."""

from datetime import datetime
from typing import Literal, get_args

from ...core.model.event import TOKEN_COLUMNS
from ...core.model.times import to_store_time
from ..database import Database, Row

Grouping = Literal["day", "model", "harness", "project", "session", "lineage"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)

_KEYS: dict[Grouping, str] = {
    "day": "strftime(timestamp, '%Y-%m-%d') AS day",
    "model": "model",
    "harness": "harness",
    "project": "project",
    "session": "harness, session_id, title",
    "lineage": "root_harness, root_session_id",
}
_SUMS = ", ".join(f"sum({column})::BIGINT AS {column}" for column in TOKEN_COLUMNS)

# This pairs each session with itself and with every session above it, since a subagent's work
# belongs to the session that spawned it.
_FAMILIES = """
    families(harness, session_id, head_id) AS (
        SELECT harness, session_id, session_id FROM internal.sessions
        UNION
        SELECT f.harness, f.session_id, s.parent_session_id
        FROM families AS f
        JOIN internal.sessions AS s ON s.harness = f.harness AND s.session_id = f.head_id
        WHERE s.relation = 'subagent'
    )
"""

# This pairs each session with itself and with every session whose work it does, as a subagent or
# by delegation.
_WORKERS = """
    employers AS MATERIALIZED (
        SELECT harness, session_id, harness AS for_harness, parent_session_id AS for_id
        FROM internal.sessions WHERE relation = 'subagent'
        UNION ALL
        SELECT target_harness, target_session_id, source_harness, source_session_id
        FROM handoffs WHERE kind = 'delegation'
    ), workers(harness, session_id, head_harness, head_id) AS (
        SELECT harness, session_id, harness, session_id FROM internal.sessions
        UNION
        SELECT w.harness, w.session_id, for_harness, for_id
        FROM workers AS w JOIN employers AS e ON e.harness = head_harness AND e.session_id = head_id
    )
"""

# The first turn after a handoff runs from the first model call after the link to the next prompt.
_FIRST_TURNS = """
    first_calls AS (
        SELECT harness, session_id, min(timestamp) AS turn_start
        FROM facts JOIN handoffs ON target_harness = harness AND target_session_id = session_id
        WHERE action = 'token.usage' AND handoffs.kind = 'continuation' AND timestamp >= linked_at
        GROUP BY ALL
    ), first_turns AS (
        SELECT c.harness, c.session_id, turn_start, min(p.timestamp) AS turn_end
        FROM first_calls AS c
        LEFT JOIN (FROM facts WHERE action = 'prompt.submitted') AS p
            ON p.harness = c.harness AND p.session_id = c.session_id AND p.timestamp > turn_start
        GROUP BY ALL
    )
"""
_IN_FIRST_TURN = "timestamp >= turn_start AND timestamp < coalesce(turn_end, 'infinity')"


def usage(database: Database, by: Grouping, since: datetime | None = None) -> list[Row]:
    """Return the tokens and cost of each group.

    `cost_usd` covers only the calls with a known price. `unpriced_tokens` counts the tokens of the
    others.
    """
    source = "usage JOIN internal.sessions USING (harness, session_id)"
    if by == "lineage":
        # A session with several roots counts under one, so that the rows add up to the total.
        source += """ JOIN (
            SELECT f.harness, f.session_id, root_harness, root_session_id
            FROM workers AS f
            JOIN lineage AS l ON l.harness = f.head_harness AND l.session_id = f.head_id
            QUALIFY row_number() OVER (PARTITION BY f.harness, f.session_id ORDER BY l.path) = 1
        ) USING (harness, session_id)"""
    rows = database.rows(
        f"""
        WITH RECURSIVE {_WORKERS}, {_FIRST_TURNS}
        SELECT
            {_KEYS[by]},
            count(DISTINCT (harness, session_id)) AS sessions,
            {_SUMS},
            round(sum(cost_usd), 6) AS cost_usd,
            coalesce(sum({" + ".join(TOKEN_COLUMNS)}) FILTER (cost_usd IS NULL), 0)::BIGINT
                AS unpriced_tokens,
            internal.common_source(cost_source) AS cost_source,
            coalesce(sum({" + ".join(TOKEN_COLUMNS)}) FILTER ({_IN_FIRST_TURN}), 0)::BIGINT
                AS rehydration_tokens,
            round(sum(cost_usd) FILTER ({_IN_FIRST_TURN}), 6) AS rehydration_cost_usd
        FROM {source} LEFT JOIN first_turns USING (harness, session_id)
        WHERE timestamp >= $since
        GROUP BY ALL
        ORDER BY {"day" if by == "day" else "cost_usd DESC NULLS LAST, output_tokens DESC, 1"}
        """,
        since=to_store_time(since),
    )
    if by == "session":
        _add_subagents(database, rows, since)
    return rows


def _add_subagents(database: Database, rows: list[Row], since: datetime | None) -> None:
    """Add to each session's row the totals that include its subagents."""
    totals = database.rows(
        f"""
        WITH RECURSIVE {_FAMILIES}
        SELECT harness, head_id, {_SUMS}, round(sum(cost_usd), 6) AS cost_usd,
            internal.common_source(cost_source) AS cost_source
        FROM usage JOIN families USING (harness, session_id)
        WHERE timestamp >= $since
        GROUP BY ALL
        """,
        since=to_store_time(since),
    )
    by_head = {(total.pop("harness"), total.pop("head_id")): total for total in totals}
    for row in rows:
        row["with_subagents"] = by_head[row["harness"], row["session_id"]]


def totals_by_harness(database: Database) -> dict[str, Row]:
    """Count each runtime's sessions, events and handoffs."""
    rows = database.rows(
        """
        SELECT
            harness,
            count(DISTINCT session_id) AS sessions,
            count(*) AS events,
            count(*) FILTER (action = 'session.handoff') AS handoffs,
            count(DISTINCT session_id) FILTER (NOT source_present AND source_path IS NOT NULL)
                AS archived_sessions,
            max(timestamp) AS last_event_at
        FROM facts JOIN internal.sessions USING (harness, session_id)
        GROUP BY harness
        """
    )
    return {row.pop("harness"): row for row in rows}

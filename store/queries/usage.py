"""Sum tokens and their cost over the whole store, and count what it has of each runtime."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Literal, get_args

from ...core.model.event import TOKEN_COLUMNS
from ...core.model.times import to_store_time
from ..database import Database, Row

Grouping = Literal[
    "day", "week", "month", "model", "harness", "project", "branch", "host", "user", "session",
    "lineage",
]  # fmt: skip
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)

_PERIODS: dict[Grouping, str] = {
    "day": "strftime(local_date, '%Y-%m-%d')",
    "week": "strftime(date_trunc('week', local_date), '%Y-%m-%d')",
    "month": "strftime(local_date, '%Y-%m')",
}
_KEYS: dict[Grouping, tuple[str, ...]] = {
    "session": ("harness", "session_id", "title"),
    "lineage": ("root_harness", "root_session_id"),
}
_VIEW = "usage"
_TOKENS = " + ".join(TOKEN_COLUMNS)
_IN_PERIOD = "timestamp BETWEEN $since AND $until"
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
_REHYDRATION = f""",
    coalesce(sum({_TOKENS}) FILTER ({_IN_FIRST_TURN}), 0)::BIGINT AS rehydration_tokens,
    round(sum(cost_usd) FILTER ({_IN_FIRST_TURN}), 6) AS rehydration_cost_usd
"""


def usage(
    database: Database,
    by: Grouping | Sequence[Grouping],
    since: datetime | None = None,
    until: datetime | None = None,
    zone: tzinfo = UTC,
    calls: str = _VIEW,
) -> list[Row]:
    """Return the tokens and cost of each group. Days, weeks and months are those of `zone`.

    `cost_usd` covers only the calls with a known price. `unpriced_tokens` counts the tokens of the
    others. With no grouping, there is one row of totals.

    `calls` may name the table that `summed_calls` made for the same period. That table cannot tell
    one turn from the next, so the rows then lack the figures of rehydration.
    """
    by = [by] if isinstance(by, str) else by
    period = {"since": to_store_time(since), "until": to_store_time(until or datetime.max)}
    keys = dict.fromkeys(key for grouping in by for key in _KEYS.get(grouping, (grouping,)))
    columns = [f"{_PERIODS[key]} AS {key}" if key in _PERIODS else f'"{key}"' for key in keys]
    periods = [key for key in keys if key in _PERIODS]
    source = calls
    if "session" in by:
        source += """ LEFT JOIN (SELECT harness, session_id, title FROM internal.sessions)
            USING (harness, session_id)"""
    if "lineage" in by:
        source += """ JOIN chain_sessions USING (harness, session_id)
            SEMI JOIN (FROM chains WHERE hops + delegations > 0)
                USING (root_harness, root_session_id)"""
    if periods:
        source += """ ASOF JOIN (
            SELECT unnest($midnights::TIMESTAMP[]) AS midnight, unnest($dates::DATE[]) AS local_date
        ) ON timestamp >= midnight"""
    if calls == _VIEW:
        source += f""" LEFT JOIN (WITH {_FIRST_TURNS} FROM first_turns)
            USING (harness, session_id)"""
    order = [*periods, "cost_usd DESC NULLS LAST", "output_tokens DESC", *(f'"{k}"' for k in keys)]
    rows = database.rows(
        f"""
        SELECT
            {"".join(f"{column}, " for column in columns)}
            count(DISTINCT (harness, session_id)) AS sessions,
            {_SUMS},
            round(internal.total_cost(cost_usd), 6) AS cost_usd,
            coalesce(sum({_TOKENS}) FILTER (cost_usd IS NULL), 0)::BIGINT AS unpriced_tokens,
            internal.common_source(cost_source) AS cost_source
            {_REHYDRATION if calls == _VIEW else ""}
        FROM {source}
        WHERE {_IN_PERIOD}
        GROUP BY ALL
        ORDER BY {", ".join(order)}
        """,
        **period,
        **(_days_in(database, zone, calls) if periods else {}),
    )
    if set(by) == {"session"}:
        _add_subagents(database, rows, period)
    return rows


def _days_in(database: Database, zone: tzinfo, calls: str) -> dict[str, Sequence[object]]:
    """Return each date of the zone on which a call can have been made, and when it began."""
    # The view would price each call, and only the times are needed.
    table = "events WHERE action = 'token.usage'" if calls == _VIEW else calls
    used = database.run(
        f"SELECT DISTINCT least(greatest(timestamp::DATE, '0001-01-03'), '9999-12-29') FROM {table}"
    )
    dates = sorted({day + timedelta(days=shift) for (day,) in used for shift in (-1, 0, 1)})
    midnights = [to_store_time(datetime.combine(day, time.min, zone)) for day in dates]
    return {"dates": dates, "midnights": [datetime.min, *midnights[1:]] if dates else []}


def _add_subagents(database: Database, rows: list[Row], period: dict[str, datetime]) -> None:
    """Add to each session's row the totals that include its subagents."""
    totals = database.rows(
        f"""
        WITH RECURSIVE {_FAMILIES}
        SELECT harness, head_id, {_SUMS}, round(internal.total_cost(cost_usd), 6) AS cost_usd,
            internal.common_source(cost_source) AS cost_source
        FROM usage JOIN families USING (harness, session_id)
        WHERE {_IN_PERIOD}
        GROUP BY ALL
        """,
        **period,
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

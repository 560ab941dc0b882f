"""Choose which copy of an event counts, when several channels reported the same action.

That copy has `is_fact` set. The column `road` is the rank of a row's channel, and the lowest rank
is preferred.
"""

from ..core.model import event as ev
from ..core.model.channels import IMPORTED, OTLP_METRICS, POLL
from ..core.model.event import INTERNAL
from .database import Database

_IN_EVERY_TRANSCRIPT = [
    *(ev.STARTED, ev.PROMPT, ev.MESSAGE, ev.REASONING, ev.SUMMARY, ev.USAGE, ev.TODO_LIST),
    *(ev.INVOKED, ev.COMPLETED, ev.FAILED, ev.COMMAND, ev.READ, ev.MODIFIED, ev.MCP, ev.TODO_ITEM),
    *(ev.ERROR, ev.INTERRUPTED),
]
# The channels give slightly different timestamps to the same moment.
_TOLERANCE = "INTERVAL 2 SECOND"
# A cumulative counter arrives repeatedly, in any order. Its greatest value is its latest.
_TOTAL = "coalesce(input_tokens + output_tokens + cache_read_tokens + cache_write_tokens, 0)"


def choose_facts(database: Database, session_ids: list[str] | None = None) -> None:
    """Set `is_fact` in these sessions, or by default in those that have rows in `incoming`."""
    if not database.value("SELECT count(*) > 0 FROM (FROM events WHERE road > 0 LIMIT 1)"):
        return
    if session_ids is None:
        _choose_in_sessions(database, "SELECT session_id FROM incoming")
        _choose_among_totals(database)
    else:
        _choose_in_sessions(database, "SELECT unnest($ids::VARCHAR[])", ids=session_ids)


def _choose_in_sessions(database: Database, sessions: str, **parameters: object) -> None:
    """Set `is_fact` in the sessions that have several channels, metrics or an internal marker."""
    mixed = [
        session_id
        for (session_id,) in database.run(
            f"""SELECT session_id FROM events
            WHERE session_id IN ({sessions}) AND session_id <> ''
            GROUP BY harness, session_id
            HAVING min(road) < max(road) OR max(road) = {OTLP_METRICS.rank}
                OR bool_or(action = '{INTERNAL}')""",
            **parameters,
        )
    ]
    if not mixed:
        return
    database.revise(
        f"""
        WITH arrivals AS MATERIALIZED (
            SELECT
                event_id, fact_id, harness, session_id, action, timestamp, road, is_fact,
                {_TOTAL} AS total
            FROM events WHERE session_id IN (SELECT unnest($ids::VARCHAR[])) AND withdrawn IS NULL
        ), best AS (
            SELECT fact_id, min(road) AS road, max(total) AS total FROM arrivals GROUP BY fact_id
        ), internal_sessions AS (
            SELECT session_id FROM arrivals GROUP BY session_id
            HAVING bool_or(action = '{INTERNAL}') AND NOT bool_or(action IN $work)
        ), coverage AS (
            SELECT
                harness, session_id, road, min(timestamp) AS first, max(timestamp) AS last,
                CASE WHEN road = {POLL.rank} THEN $polled ELSE list(DISTINCT action) END AS actions
            FROM arrivals GROUP BY harness, session_id, road
        ), covered AS (
            SELECT DISTINCT a.event_id
            FROM arrivals AS a JOIN coverage AS c USING (harness, session_id)
            WHERE c.road < a.road AND a.action <> 'session.handoff'
                AND list_contains(c.actions, a.action) AND a.timestamp <= c.last + {_TOLERANCE}
                -- A transcript is whole from its start, and a metric sums an interval.
                AND (
                    c.road = {POLL.rank} OR a.road % {IMPORTED} = {OTLP_METRICS.rank}
                    OR a.timestamp >= c.first - {_TOLERANCE}
                )
        ), flipped AS (
            SELECT event_id, row_number() OVER () AS number
            FROM arrivals AS a JOIN best USING (fact_id)
            WHERE is_fact <> (
                a.road = best.road AND event_id NOT IN (FROM covered)
                AND session_id NOT IN (FROM internal_sessions)
                AND (a.road <> {OTLP_METRICS.rank} OR a.total = best.total)
            )
        )
        UPDATE events SET is_fact = NOT is_fact, revision = $revision + number
        FROM flipped WHERE events.event_id = flipped.event_id
        """,
        ids=mixed,
        polled=_IN_EVERY_TRANSCRIPT,
        work=[ev.PROMPT, ev.INVOKED],
    )


def _choose_among_totals(database: Database) -> None:
    """Set `is_fact` on the token metrics that name no session.

    Such a metric counts only if it is later than the last model call that its harness reported
    on the same machine.
    """
    harnesses = f"SELECT harness FROM incoming WHERE action = '{ev.USAGE}' AND road > 0"
    totals = f"""
        FROM events WHERE road = {OTLP_METRICS.rank} AND session_id = '' AND action = '{ev.USAGE}'
            AND harness IN ({harnesses})
    """
    if not database.run(f"SELECT 1 {totals} LIMIT 1"):
        return
    database.revise(
        f"""
        WITH calls AS (
            SELECT harness, coalesce(origin, '') AS machine, max(timestamp) AS last FROM events
            WHERE action = '{ev.USAGE}' AND road < {OTLP_METRICS.rank} GROUP BY ALL
        ), judged AS (
            SELECT
                event_id, is_fact,
                {_TOTAL} = max({_TOTAL}) OVER (PARTITION BY fact_id)
                    AND (last IS NULL OR timestamp > last + {_TOLERANCE}) AS counts
            FROM (SELECT *, coalesce(origin, '') AS machine {totals})
            LEFT JOIN calls USING (harness, machine)
        ), flipped AS (
            SELECT event_id, row_number() OVER () AS number FROM judged WHERE is_fact <> counts
        )
        UPDATE events SET is_fact = NOT is_fact, revision = $revision + number
        FROM flipped WHERE events.event_id = flipped.event_id
        """
    )

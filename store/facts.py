"""Choosing, among the arrivals of one thing by several roads, the one that counts."""

from ..core import event as ev
from ..core.roads import IMPORTED, OTLP_METRICS, POLL
from .database import Database

_IN_EVERY_TRANSCRIPT = [
    *(ev.STARTED, ev.PROMPT, ev.MESSAGE, ev.REASONING, ev.SUMMARY, ev.USAGE, ev.TODO_LIST),
    *(ev.INVOKED, ev.COMPLETED, ev.FAILED, ev.COMMAND, ev.READ, ev.MODIFIED, ev.MCP, ev.TODO_ITEM),
]
# The roads do not stamp one moment with quite the same time.
_SLACK = "INTERVAL 2 SECOND"


def choose_facts(database: Database) -> None:
    """Set `is_fact` in the sessions that the table `incoming` has rows of."""
    mixed = database.value("SELECT count(*) > 0 FROM (FROM events WHERE road > 0 LIMIT 1)") and [
        session_id
        for (session_id,) in database.run(
            """SELECT session_id FROM events
            WHERE session_id IN (SELECT session_id FROM incoming) AND session_id <> ''
            GROUP BY harness, session_id HAVING min(road) < max(road)"""
        )
    ]
    if not mixed:
        return
    database.revise(
        f"""
        WITH arrivals AS MATERIALIZED (
            SELECT event_id, fact_id, harness, session_id, action, timestamp, road, is_fact
            FROM events WHERE session_id IN (SELECT unnest($ids::VARCHAR[]))
        ), best AS (
            SELECT fact_id, min(road) AS road FROM arrivals GROUP BY fact_id
        ), coverage AS (
            SELECT
                harness, session_id, road, min(timestamp) AS first, max(timestamp) AS last,
                CASE WHEN road = {POLL.rank} THEN $polled ELSE list(DISTINCT action) END AS actions
            FROM arrivals GROUP BY harness, session_id, road
        ), covered AS (
            SELECT DISTINCT a.event_id
            FROM arrivals AS a JOIN coverage AS c USING (harness, session_id)
            WHERE c.road < a.road AND a.action <> 'session.handoff'
                AND list_contains(c.actions, a.action) AND a.timestamp <= c.last + {_SLACK}
                -- A transcript is whole from its start, and a metric sums an interval.
                AND (
                    c.road = {POLL.rank} OR a.road % {IMPORTED} = {OTLP_METRICS.rank}
                    OR a.timestamp >= c.first - {_SLACK}
                )
        ), flipped AS (
            SELECT event_id, row_number() OVER () AS number
            FROM arrivals AS a JOIN best USING (fact_id)
            WHERE is_fact <> (a.road = best.road AND event_id NOT IN (FROM covered))
        )
        UPDATE events SET is_fact = NOT is_fact, revision = $revision + number
        FROM flipped WHERE events.event_id = flipped.event_id
        """,
        ids=mixed,
        polled=_IN_EVERY_TRANSCRIPT,
    )

"""Find how commands and tool calls ended, whichever channel or sync brought the result."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from ..core.model import event as ev
from ..core.model.event import Event
from ..core.model.outcome import (
    INTERRUPTED,
    RESULTS,
    UNKNOWN,
    Result,
    outcome_of,
    output_affects_verdict,
)
from .database import Database
from .events import column_by_id, picking
from .paging import HAS_AN_ID

_CALL_CATEGORIES = ("tool", "command", "file", "mcp", "approval")
_HEAD, _TAIL = 600, 2000
_HEAD_AND_TAIL = f"""[
    left(coalesce(output, attributes ->> '$."approval.reason"', ''), {_HEAD}),
    right(coalesce(output, ''), {_TAIL})
]"""
_ASKED = f"""asked AS MATERIALIZED (
    SELECT event_id AS asked_id, harness, session_id, call_id, timestamp
    FROM events WHERE {HAS_AN_ID}
)"""


def outcomes_of(
    database: Database, events: Sequence[Event], *, quoting: bool = True
) -> dict[str, str]:
    """Return the outcome, by event id, of each of these events that is part of a call.

    Output is slow to load. With `quoting`, the events must come with theirs. Without it, output is
    loaded only where the verdict depends on it.
    """
    calls = {event.event_id: event for event in events if event.category in _CALL_CATEGORIES}
    if not calls:
        return {}
    results = _results(database, calls, quoting)
    waiting = calls.keys() - results.keys()
    outcomes = dict.fromkeys(waiting, UNKNOWN)
    outcomes |= dict.fromkeys(_interrupted(database, waiting), INTERRUPTED)
    return outcomes | {key: outcome_of(calls[key].command, found) for key, found in results.items()}


def _results(database: Database, calls: dict[str, Event], quoting: bool) -> dict[str, list[Result]]:
    """Return the results of the calls that have any, from the best channel first."""
    pairs = [(key, key) for key, event in calls.items() if event.action in RESULTS]
    pairs += _result_ids(database, {key: key for key in calls})
    if unanswered := calls.keys() - {key for key, _ in pairs}:
        pairs += _result_ids(database, _twins(database, unanswered))
    if not pairs:
        return {}
    condition, parameters = picking(database, {result_id for _, result_id in pairs})
    rows = database.run(
        f"SELECT event_id::VARCHAR, road, action, failed, exit_code FROM events WHERE {condition}",
        **parameters,
    )
    roads = {row[0]: row[1] for row in rows}
    loaded = {key: Result(action, failed, code, "", "") for key, _, action, failed, code in rows}
    with_output = {
        result_id
        for key, result_id in pairs
        if quoting or output_affects_verdict(calls[key].command, loaded[result_id])
    }
    known = _heads_and_tails(calls.values()) if quoting else {}
    known |= column_by_id(database, _HEAD_AND_TAIL, with_output - known.keys())
    for key in with_output:
        head, tail = known[key]
        loaded[key] = loaded[key]._replace(head=head, tail=tail)
    results: dict[str, list[Result]] = defaultdict(list)
    for key, result_id in sorted(set(pairs), key=lambda pair: (roads[pair[1]], pair)):
        results[key].append(loaded[result_id])
    return results


def _heads_and_tails(events: Iterable[Event]) -> dict[str, tuple[str, str]]:
    """Return what `_HEAD_AND_TAIL` gives for the events that have no reason of an approval."""
    return {
        event.event_id: ((event.output or "")[:_HEAD], (event.output or "")[-_TAIL:])
        for event in events
        if "approval.reason" not in (event.attributes or {})
    }


def _result_ids(database: Database, starts: dict[str, str]) -> list[tuple[str, str]]:
    """Pair each key of `starts` with the results that share a call id with the event it maps to."""
    found: dict[str, list[str]] = dict(
        database.run(
            f"""WITH {_ASKED}
            SELECT asked_id::VARCHAR, list(event_id::VARCHAR)
            FROM asked JOIN events USING (harness, session_id, call_id)
            WHERE call_id <> '' AND list_contains($results, action) AND withdrawn IS NULL
            GROUP BY asked_id""",
            ids=list(starts.values()),
            results=list(RESULTS),
        )
    )
    return [(key, result_id) for key, start in starts.items() for result_id in found.get(start, ())]


def _twins(database: Database, ids: Collection[str]) -> dict[str, str]:
    """Return another report of each command's start, for channels that do not share call ids."""
    return dict(
        database.run(
            f"""WITH starts AS MATERIALIZED (
                SELECT event_id, harness, session_id, call_id, road, timestamp, action,
                    md5(command) AS command
                FROM events WHERE command IS NOT NULL AND withdrawn IS NULL
                    AND session_id IN (SELECT session_id FROM events WHERE {HAS_AN_ID})
            )
            SELECT
                asked.event_id::VARCHAR,
                arg_min(twin.event_id::VARCHAR, abs(epoch(twin.timestamp - asked.timestamp)))
            FROM (FROM starts WHERE {HAS_AN_ID}) AS asked
            JOIN starts AS twin USING (harness, session_id, command)
            WHERE twin.action = '{ev.INVOKED}' AND twin.call_id <> coalesce(asked.call_id, '')
                AND (twin.road <> asked.road OR asked.call_id IS NULL)
                AND abs(epoch(twin.timestamp - asked.timestamp)) <= 2
            GROUP BY asked.event_id""",
            ids=list(ids),
        )
    )


def _interrupted(database: Database, ids: Collection[str]) -> list[str]:
    """Return the calls whose turn a person stopped, before the agent or the person went on."""
    if not ids:
        return []
    rows = database.run(
        f"""WITH {_ASKED}
        SELECT asked_id::VARCHAR FROM asked ASOF JOIN (
            SELECT harness, session_id, timestamp, bool_or(action = '{ev.INTERRUPTED}') AS stopped
            FROM facts WHERE action IN ('{ev.INTERRUPTED}', '{ev.PROMPT}', '{ev.MESSAGE}')
            GROUP BY ALL
        ) AS later
        ON asked.harness = later.harness AND asked.session_id = later.session_id
            AND asked.timestamp < later.timestamp
        WHERE stopped""",
        ids=list(ids),
    )
    return [event_id for (event_id,) in rows]

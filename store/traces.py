"""Put the spans of one trace into one session, in whatever order they arrive.

Often only a trace's root names the conversation, and the root is sent last. Until it arrives, the
other spans form a session that has the trace's id.
"""

from ..core.model.event import Session, SessionKey
from .database import Database
from .lineage import rebuild_lineage


def join_traces(
    database: Database, updates: list[Session]
) -> tuple[list[Session], set[SessionKey]]:
    """Move the rows of each known trace to its session, both in `incoming` and in `events`.

    Return the updates that are still to be stored, and the sessions that gained rows.
    """
    without_source = [update for update in updates if not update.source_path]
    if not any(_may_be_a_trace(update) for update in without_source):
        return updates, set()
    session_of = {
        (harness, trace_id): session_id
        for harness, trace_id, session_id in database.run(
            "FROM internal.traces WHERE trace_id IN (SELECT unnest($ids::VARCHAR[]))",
            ids=[update.session_id for update in without_source],
        )
    }
    new = {
        update.key: update.parent_session_id
        for update in without_source
        if update.relation == "trace" and update.key not in session_of
    }
    rows = [{"harness": key[0], "trace_id": key[1], "session_id": new[key]} for key in new]
    database.insert("internal.traces", rows)
    if not (session_of := session_of | new):
        return updates, set()
    _move_rows(database, [trace_id for _, trace_id in session_of], stored_too=bool(new))
    gained = {(harness, str(session_id)) for (harness, _), session_id in session_of.items()}
    kept = [update for update in updates if update.key not in session_of]
    missing = gained - {update.key for update in kept}
    return kept + [Session(harness=key[0], session_id=key[1]) for key in missing], gained


def _may_be_a_trace(update: Session) -> bool:
    return update.relation == "trace" or len(update.session_id) == 32


def _move_rows(database: Database, trace_ids: list[str], *, stored_too: bool) -> None:
    traces = "(FROM internal.traces WHERE trace_id IN (SELECT unnest($ids::VARCHAR[]))) AS t"
    is_in_trace = "r.harness = t.harness AND r.session_id = t.trace_id"
    move = f"AS r SET session_id = t.session_id FROM {traces} WHERE {is_in_trace}"
    database.run(f"UPDATE incoming {move}", ids=trace_ids)
    if stored_too and database.revise(
        f"""UPDATE events SET session_id = moved.session_id, revision = $revision + number
        FROM (
            SELECT event_id, t.session_id, row_number() OVER () AS number
            FROM events AS r JOIN {traces} ON {is_in_trace}
        ) AS moved
        WHERE events.event_id = moved.event_id""",
        ids=trace_ids,
    ):
        database.run(f"UPDATE internal.alerts {move}", ids=trace_ids)
        gone = f"DELETE FROM internal.sessions AS r USING {traces} WHERE {is_in_trace}"
        database.run(gone, ids=trace_ids)
        rebuild_lineage(database)

"""Lets a newer reader withdraw the rows that an older one should not have stored.

Each polled row has the version of the reader that last found it. After a newer reader has read a
source from its start, the rows that still have an older version are those that it did not yield.
Such a row is withdrawn only if the source still has the record that it came from.
"""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import msgspec

from ..core.model.event import GENERATED_TITLE, HANDOFF, MISREAD, REWOUND, SessionKey
from ..core.model.times import as_utc
from .batch import PollNotes, Rereading
from .database import Database
from .deduplication import choose_facts
from .lineage import rebuild_lineage
from .sessions import IN_SESSIONS, session_parameters, title_by_first_prompt

_CURRENT_VERSION = "($versions::JSON ->> harness)::INTEGER"


class OutdatedSession(NamedTuple):
    harness: str
    session_id: str
    source_path: str | None
    last_event_at: datetime


def outdated_sessions(database: Database, harness: str, version: int) -> list[OutdatedSession]:
    """List the sessions that have rows from a reader older than `version`."""
    rows = database.run(
        """SELECT session_id, source_path, last FROM (
            SELECT harness, session_id, max(timestamp) AS last FROM events
            WHERE reader_version < $version AND harness = $harness GROUP BY ALL
        ) JOIN internal.sessions USING (harness, session_id)""",
        harness=harness,
        version=version,
    )
    return [OutdatedSession(harness, id_, path, as_utc(last)) for id_, path, last in rows]


def note_rewritten(database: Database, sessions: Collection[SessionKey]) -> None:
    """Protect the rows of sessions whose source has changed, until a reader finds them again."""
    if sessions:
        database.run(
            f"UPDATE events SET reader_version = NULL WHERE reader_version > 0 AND {IN_SESSIONS}",
            **session_parameters(sessions),
        )


def correct(database: Database, poll: PollNotes, *, stores_text: bool) -> None:
    """Finish the merge of a batch that a newer reader made from sources that were stored before."""
    database.insert("internal.uncovered", [{"event_id": each} for each in poll.old_event_ids])
    if not poll.rereadings:
        return
    sessions = {(each.harness, each.session_id) for each in poll.rereadings}
    if withdrawn := _withdraw_misread(database, poll):
        choose_facts(database, [session_id for _, session_id in sessions])
    if HANDOFF in withdrawn:
        rebuild_lineage(database)
    if stores_text:
        _drop_titles_not_found_again(database, poll)
    title_by_first_prompt(database, sessions)
    # Unchanged rows have gained their `record_hash` without a new revision.
    database.run("DELETE FROM internal.copy_progress")


def _withdraw_misread(database: Database, poll: PollNotes) -> set[str]:
    """Withdraw the rows that the newer reader did not yield. Return their actions."""
    rereadings: dict[SessionKey, list[Rereading]] = {}
    for each in poll.rereadings:
        rereadings.setdefault((each.harness, each.session_id), []).append(each)
    not_yielded = database.run(
        f"""SELECT event_id::VARCHAR, action, harness, session_id, timestamp, position FROM events
        WHERE reader_version < {_CURRENT_VERSION} AND {IN_SESSIONS}""",
        versions=_versions(poll),
        **session_parameters(rereadings),
    )
    misread = {
        event_id: action
        for event_id, action, harness, session_id, time, position in not_yielded
        if any(_has_record(r, action, time, position) for r in rereadings[harness, session_id])
    }
    if links := [event_id for event_id, action in misread.items() if action == HANDOFF]:
        misread |= dict.fromkeys(_same_links_by_other_channels(database, links), HANDOFF)
    if misread:
        database.revise(
            f"""UPDATE events
            SET withdrawn = '{MISREAD}', is_fact = false, revision = $revision + number,
                reader_version = CASE WHEN road = 0 THEN {_CURRENT_VERSION} END
            FROM unnest($ids::VARCHAR[]) WITH ORDINALITY AS given(id, number)
            WHERE event_id = given.id::UUID""",
            ids=list(misread),
            versions=_versions(poll),
        )
    return set(misread.values())


def _same_links_by_other_channels(database: Database, event_ids: list[str]) -> list[str]:
    """Return the links that a hook or OTLP took from the same text as these misread ones.

    Unlike other events, a link would count even though the transcript does not have it.
    """
    rows = database.run(
        f"""SELECT event_id::VARCHAR FROM events
        WHERE action = '{HANDOFF}' AND road > 0 AND origin IS NULL AND verified IS NOT true
        AND fact_id IN (
            SELECT fact_id FROM events WHERE action = '{HANDOFF}'
                AND event_id IN (SELECT unnest($ids::VARCHAR[])::UUID)
        )""",
        ids=event_ids,
    )
    return [event_id for (event_id,) in rows]


def _has_record(source: Rereading, action: str, time: datetime, position: int) -> bool:
    """Tell whether the source still has the record that a row came from."""
    if source.end is not None:
        return position < source.end and as_utc(time) in source.times
    # A source that is not a log shows a rewind only by what it has lost since the last sync.
    return action != REWOUND and as_utc(time) in source.times


def _drop_titles_not_found_again(database: Database, poll: PollNotes) -> None:
    """Drop a generated title if the whole source is still there and no longer gives one."""
    if untitled := [
        (each.harness, each.session_id) for each in poll.rereadings if each.lacks_title
    ]:
        database.run(
            f"""UPDATE internal.sessions SET title_rank = 0
            WHERE title_rank = {GENERATED_TITLE} AND {IN_SESSIONS} AND session_id NOT IN (
                SELECT session_id FROM events
                WHERE road = 0 AND reader_version IS DISTINCT FROM {_CURRENT_VERSION}
                    AND {IN_SESSIONS}
            )""",
            versions=_versions(poll),
            **session_parameters(untitled),
        )


def _versions(poll: PollNotes) -> str:
    return msgspec.json.encode(poll.reader_versions).decode()

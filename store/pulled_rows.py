"""Merge the rows of another machine into the tables, inside one transaction.

Copies of a row arrive in any order, and more than once, so `internal.pulled_versions` has the
version of each one that is stored. A row of this machine's own is never replaced. It can only gain
text that it lacks.
"""

from collections.abc import Collection
from datetime import datetime
from hashlib import md5
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from msgspec.structs import replace

from ..core.config.settings import Config
from ..core.model.event import GENERATED_TITLE, Event, Session, SessionKey
from .batch import Batch
from .database import Database, Row
from .events import events_where, update_events
from .foreign_alerts import keep_alerts
from .forgotten_briefs import is_forgotten_brief
from .incoming import load_incoming, merge_incoming
from .merge import settle_incoming
from .paging import HAS_AN_ID
from .pulled_batch import TEXT_COLUMNS, Copy, PulledBatch, Version, has_text, with_text_of
from .pulled_sessions import merge_pulled_sessions
from .tombstone_backup import Forgotten
from .tombstones import apply_tombstones

_AMONG = "IN (SELECT unnest($ids::VARCHAR[])::UUID)"


class Merged(NamedTuple):
    """What the merge of one batch did."""

    events: int
    """The number of events that were new or changed."""
    left_out: set[SessionKey]
    """The sessions of the batch that the store does not have, since they must stay out."""


class _Stored(NamedTuple):
    """What the store has of an event. One that was not pulled has no version."""

    is_own: bool
    revision: int
    version: Version | None
    text_at: datetime | None


def merge_pulled(
    database: Database, pulled: PulledBatch, config: Config, *, notifies: bool
) -> Merged:
    """Store what is news in the batch. Its alerts go to the sinks only if `notifies`."""
    newer, filled, versions = _choose_events(database, pulled.events)
    batch = Batch()
    for event in newer:
        batch.add(event)
    staged = batch.stage()
    try:
        load_incoming(database, staged, pulled.origin)
    finally:
        Path(staged.path).unlink(missing_ok=True)
    given = {s.key: s for s in (*staged.sessions, *(s for s, _ in pulled.sessions.values()))}
    updates = apply_tombstones(
        database, [_titled(s, pulled) for s in given.values()], config.capture
    )
    reports = _newer_sessions(database, pulled)
    merge_pulled_sessions(database, updates, reports.keys(), pulled.origin)
    changed = sum(merge_incoming(database, stores_text=True).values()) if newer else 0
    if changed:
        settle_incoming(database, staged, updates, config)
    database.run("DROP TABLE incoming")
    update_events(database, filled, TEXT_COLUMNS)
    kept = {update.key for update in updates}
    left_out = given.keys() - kept
    versions = [row for row in versions if pulled.events[row["id"]].event.session not in left_out]
    versions += [_version_row(_id_of(key), reports[key]) for key in reports.keys() & kept]
    _save_versions(database, versions)
    keep_alerts(database, pulled.alerts, pulled.origin)
    if pulled.alerts and not notifies:
        database.run(
            """UPDATE internal.alerts SET queued_revision = NULL
            WHERE queued_revision = 0 AND origin = $origin""",
            origin=pulled.origin,
        )
    return Merged(changed + len(filled), left_out)


def _choose_events(
    database: Database, copies: dict[str, Copy]
) -> tuple[list[Event], list[Event], list[Row]]:
    """Return the events to insert or replace, those that only gain text, and their versions."""
    stored = _stored_events(database, copies)
    is_newer = {
        event_id: not old or (not old.is_own and (not old.version or copy.version > old.version))
        for event_id, copy in copies.items()
        for old in [stored.get(event_id)]
    }
    # Text moves to a newer copy that has none, or to a stored row from a copy that is not stored.
    to_combine = {
        event_id: old.revision
        for event_id, old in stored.items()
        for copy in [copies[event_id]]
        if (is_newer[event_id] and old.text_at and not copy.text_at)
        or (not is_newer[event_id] and copy.has_newer_text(old.text_at))
    }
    loaded = _load_events(database, to_combine)
    forgotten = Forgotten.load()
    newer: list[Event] = []
    filled: list[Event] = []
    versions: list[Row] = []
    for event_id, copy in copies.items():
        old, event = stored.get(event_id), loaded.get(event_id)
        if is_newer[event_id]:
            newer.append(with_text_of(copy.event, event) if event else copy.event)
            text_at = copy.text_at or (old.text_at if old else None)
            versions.append(_version_row(event_id, copy.version, text_at))
        elif old and event and not (old.is_own and has_text(event)):
            whole = with_text_of(event, copy.event)
            if is_forgotten_brief(forgotten, whole.brief_id, whole.output):
                whole.output = None
            filled += [whole] if whole != event else []
            if old.version and not old.is_own:
                versions.append(_version_row(event_id, old.version, copy.text_at))
    return newer, filled, versions


def _stored_events(database: Database, ids: Collection[str]) -> dict[str, _Stored]:
    rows = database.run(
        f"""SELECT event_id::VARCHAR, origin IS NULL, e.revision, written_at, v.revision, text_at
        FROM (SELECT event_id, origin, revision FROM events WHERE {HAS_AN_ID}) AS e
        LEFT JOIN (FROM internal.pulled_versions WHERE id {_AMONG}) AS v
            ON id = event_id AND origin IS NOT NULL""",
        ids=list(ids),
    )
    return {
        event_id: _Stored(is_own, revision, written_at and Version(written_at, sent), text_at)
        for event_id, is_own, revision, written_at, sent, text_at in rows
    }


def _load_events(database: Database, revisions: dict[str, int]) -> dict[str, Event]:
    """Load these events. Their revisions spare DuckDB from unpacking the text of most others."""
    if not revisions:
        return {}
    span = f"revision BETWEEN {min(revisions.values())} AND {max(revisions.values())}"
    events = events_where(database, f"{span} AND {HAS_AN_ID}", ids=list(revisions))
    return {event.event_id: event for event in events}


def _titled(session: Session, pulled: PulledBatch) -> Session:
    """Give the title a rank, which files lack. One that is a prompt's start ranks as such."""
    offer = pulled.prompt_titles.get(session.key)
    if offer and session.title in (None, offer.title):
        return replace(session, title=offer.title, title_rank=offer.title_rank)
    return replace(session, title_rank=GENERATED_TITLE if session.title else 0)


def _newer_sessions(database: Database, pulled: PulledBatch) -> dict[SessionKey, Version]:
    """Return the versions of the batch's sessions that are newer than the stored ones."""
    rows = database.run(
        f"SELECT id::VARCHAR, written_at, revision FROM internal.pulled_versions WHERE id {_AMONG}",
        ids=list(map(_id_of, pulled.sessions)),
    )
    stored = {row[0]: Version(*row[1:]) for row in rows}
    return {
        key: version
        for key, (_, version) in pulled.sessions.items()
        if _id_of(key) not in stored or version > stored[_id_of(key)]
    }


def _id_of(key: SessionKey) -> str:
    """Return a session's id in `internal.pulled_versions`, which `delete.py` computes too."""
    return str(UUID(md5(" ".join(key).encode(), usedforsecurity=False).hexdigest()))


def _version_row(row_id: str, version: Version, text_at: datetime | None = None) -> Row:
    return {"id": row_id, "text_at": text_at} | version._asdict()


def _save_versions(database: Database, rows: list[Row]) -> None:
    if rows:
        ids = [row["id"] for row in rows]
        database.run(f"DELETE FROM internal.pulled_versions WHERE id {_AMONG}", ids=ids)
        database.insert("internal.pulled_versions", rows)

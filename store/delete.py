"""Delete the rows of sessions. Their text stays in the file's free blocks until it is rewritten."""

from collections.abc import Sequence
from datetime import datetime

import msgspec

from ..core.model.channels import POLL
from ..core.model.event import SessionKey
from .database import Database
from .fingerprints import drop_orphaned_fingerprints
from .forgotten_briefs import forgotten_briefs_in
from .found_links import settle_links
from .inherited_titles import inherit_titles
from .lineage import continuations, rebuild_lineage, update_link_columns
from .link_claims import drop_orphaned_claims
from .raised_alerts import remove_sources_from_reasons, remove_text_from_reasons
from .source_history import update_source_histories
from .tombstone_backup import Forgotten

_IS_EARLY = "old.timestamp <= until"
_IS_AN_EARLY_EVENT = f"""CASE WHEN until_position IS NOT NULL AND old.road = {POLL.rank}
    THEN old.position <= until_position ELSE {_IS_EARLY} END"""


class Tombstone(msgspec.Struct):
    """A row of `internal.tombstones`, which keeps a session or its early events out."""

    harness: str
    session_id: str
    until: datetime | None = None
    excluded_by: str | None = None
    until_position: int | None = None

    @property
    def key(self) -> SessionKey:
        return self.harness, self.session_id


class Deleted(msgspec.Struct):
    """How many rows a deletion removed."""

    events: int = 0
    alerts: int = 0


def add_tombstones(database: Database, tombstones: Sequence[Tombstone]) -> None:
    database.insert("internal.tombstones", tombstones)


def delete_sessions(database: Database, tombstones: Sequence[Tombstone]) -> Deleted:
    """Delete the events, alerts and sessions that the tombstones cover, and update the links."""
    if not tombstones:
        return Deleted()
    # Alerts that were replaced are deleted too, but are not counted, since no list shows them.
    count_alerts = "SELECT count(*) FROM internal.alerts WHERE replaced_by IS NULL"
    alerts_before = database.value(count_alerts)
    remove_sources_from_reasons(database, {each.key for each in tombstones if not each.until})
    events = delete_covered(database, "events", tombstones)
    delete_covered(database, "internal.alerts", tombstones, _IS_EARLY)
    deleted = Deleted(events, alerts_before - database.value(count_alerts))
    has_tombstone = "(harness, session_id) IN (SELECT (harness, session_id) FROM leaving {})"
    database.run(
        f"DELETE FROM internal.sessions WHERE {has_tombstone.format('WHERE until IS NULL')}"
    )
    # A pruned session keeps its row: if it is resumed, its transcript does not repeat where it
    # began.
    database.run(f"UPDATE internal.sessions SET title = NULL WHERE {has_tombstone.format('')}")
    drop_orphaned_fingerprints(database)
    drop_orphaned_claims(database)
    database.run(
        """DELETE FROM internal.pulled_versions WHERE id NOT IN (
            SELECT event_id FROM events WHERE origin IS NOT NULL
            UNION ALL SELECT md5(harness || ' ' || session_id)::UUID FROM internal.sessions
        )"""
    )
    # This comes first, while the links still show which titles were the deleted sessions'.
    inherit_titles(database, [pair for pair, _ in continuations(database)])
    settle_links(database)
    rebuild_lineage(database)
    update_link_columns(database)
    update_source_histories(database, check_all=True)
    return deleted


def delete_forgotten(database: Database, forgotten: Forgotten) -> Deleted:
    """Delete the forgotten sessions, and the text of their briefs from other sessions' rows.

    Each also gets a tombstone in the store, so that it stays forgotten wherever a backup goes.
    """
    keys = forgotten.sessions
    recorded = set(forgotten_in(database))
    database.insert("internal.tombstones", [Tombstone(*key) for key in sorted(keys - recorded)])
    briefs = forgotten_briefs_in(database, "events", forgotten)
    briefs_read = database.run(
        """SELECT event_id::VARCHAR FROM events
        WHERE brief_id IN (SELECT unnest($ids::VARCHAR[])) AND output IS NOT NULL""",
        ids=briefs,
    )
    remove_text_from_reasons(database, [event_id for (event_id,) in briefs_read])
    database.revise(
        """UPDATE events SET output = NULL, truncated = true, revision = $revision + number
        FROM (
            SELECT event_id, row_number() OVER () AS number FROM events
            WHERE brief_id IN (SELECT unnest($ids::VARCHAR[])) AND output IS NOT NULL
        ) AS quoting
        WHERE events.event_id = quoting.event_id""",
        ids=briefs,
    )
    return delete_sessions(database, [Tombstone(*key) for key in keys])


def forgotten_in(database: Database) -> list[SessionKey]:
    """Return the sessions that the store's own tombstones mark as forgotten."""
    return database.run(
        """SELECT harness, session_id FROM internal.tombstones
        WHERE until IS NULL AND excluded_by IS NULL"""
    )


def delete_covered(
    database: Database,
    table: str,
    tombstones: Sequence[Tombstone],
    is_early: str = _IS_AN_EARLY_EVENT,
) -> int:
    """Delete the table's rows that the tombstones cover, and return how many there were.

    The tombstones are left in the temporary table `leaving`, for the caller to use.
    """
    database.run("CREATE OR REPLACE TEMP TABLE leaving AS FROM internal.tombstones LIMIT 0")
    database.insert("leaving", tombstones)
    return database.value(
        f"""DELETE FROM {table} AS old WHERE EXISTS (
            FROM leaving WHERE harness = old.harness AND session_id = old.session_id
                AND (until IS NULL OR {is_early})
        )"""
    )

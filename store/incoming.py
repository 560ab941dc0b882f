"""Loads a batch into the temporary table `incoming`, and moves its rows into `events`."""

import glob
import os
from itertools import takewhile

from ..core.model.event import HANDOFF, MISREAD, REDACTED, UNLINKED, USAGE
from .batch import MAX_EVENT_SIZE, StagedBatch
from .database import Column, Database, quoted
from .events import rows_with_ids
from .projects import copy_to_incoming

_SET_BY_THE_STORE = (
    *("revision", "digest", "is_fact", "reader_version"),
    *("source_known", "source_directory", "source_project", "handoff_depth"),
    *("source_repository", "chain_cost_usd", "source_read_secret", "origin"),
)
_ADDED_IN_FORMAT_3 = (
    *("nullif(prompt_kind, 'typed')", "service_tier", "inference_geo", "web_searches"),
    *("nullif(is_total, false)", "reported_cost_usd", "withdrawn"),
    *("nullif(evidence, 'marker')", "nullif(kind, 'continuation')"),
)
_TEXT_COLUMNS = ("prompt_text", "message_text", "tool_input", "command", "output", "diff")
_MAX_ROWS_PICKED = 1000


def load_incoming(database: Database, batch: StagedBatch, origin: str | None = None) -> None:
    """Load the batch. `origin` is the id of the store that it was pulled from."""
    given = [c for c in database.columns("events") if c.name not in _SET_BY_THE_STORE]
    types = ", ".join(f"{quoted(column.name)}: {quoted(column.type)}" for column in given)
    versions = " ".join(
        f"WHEN {quoted(harness)} THEN {version}"
        for harness, version in batch.poll.reader_versions.items()
    )
    database.run(
        f"""
        CREATE TEMP TABLE incoming AS
        SELECT
            {", ".join(map(Column.or_default, given))},
            {_digest(database)} AS digest,
            {f"CASE harness {versions} END" if versions else "NULL::INTEGER"} AS reader_version,
            $origin::VARCHAR AS origin
        FROM read_json(
            $path, format = 'newline_delimited', columns = {{{types}}}, hive_partitioning = false,
            maximum_object_size = {MAX_EVENT_SIZE + 1}
        )
        """,
        path=glob.escape(batch.path),
        origin=origin,
    )


def merge_incoming(database: Database, *, stores_text: bool) -> dict[str, int]:
    """Insert the new rows and replace the changed ones. Return how many, by harness."""
    unchanged, outdated, to_confirm = _compare(database)
    if outdated and _keep_stored_text(database, stores_text):
        unchanged, outdated, to_confirm = _compare(database)
    if to_confirm:
        # This takes no revision, so that an upgrade does not forward all history again.
        database.run(
            """UPDATE events
            SET reader_version = known.reader_version, record_hash = known.record_hash
            FROM known WHERE events.rowid = known.stored_row AND needs_confirming"""
        )
    if unchanged:
        database.run(
            "DELETE FROM incoming WHERE event_id IN (SELECT event_id FROM known WHERE is_kept)"
        )
    if outdated:
        database.run(
            "DELETE FROM events WHERE event_id IN (SELECT event_id FROM known WHERE NOT is_kept)"
        )
    copy_to_incoming(database)
    database.revise(
        """
        INSERT INTO events BY NAME
        SELECT
            * REPLACE (coalesce(host, $host) AS host),
            withdrawn IS NULL AS is_fact,
            $revision + row_number() OVER () AS revision
        FROM incoming
        """,
        host=os.uname().nodename,
    )
    return dict(database.run("SELECT harness, count(*) FROM incoming GROUP BY harness"))


def _digest(database: Database) -> str:
    """Return the SQL for a row's digest. It leaves out the host, since machines get renamed.

    A row that uses none of the later columns keeps the digest that format 2 gave it. Otherwise,
    reading it again after the upgrade would replace it, and so undo a `beacon redact`.
    """
    first = takewhile(lambda column: column.name != "digest", database.columns("events"))
    content = ", ".join(
        # A batch leaves default values out, so they have always been hashed as NULL.
        f'nullif("{column.name}", {column.default})' if column.default else f'"{column.name}"'
        for column in first
        if column.name not in (*_SET_BY_THE_STORE, "host")
    )
    later = ", ".join(_ADDED_IN_FORMAT_3)
    unused = " AND ".join(f"{value} IS NULL" for value in _ADDED_IN_FORMAT_3)
    return f"xor(hash({content}), CASE WHEN {unused} THEN 0 ELSE hash({later}) END)"


def _compare(database: Database) -> tuple[int, int, int]:
    """Fill the table `known` with the incoming rows whose ids are stored already.

    Return three counts: the stored rows that stay as they are, those that must be replaced, and
    those that stay but must be marked as found by this reader.
    """
    database.run(
        f"""
        CREATE OR REPLACE TEMP TABLE known AS
        SELECT
            event_id, old.rowid AS stored_row, new.action, new.reader_version, new.record_hash,
            coalesce(old.reader_version < new.reader_version, false) AS is_correction,
            new.reader_version IS NOT NULL AND NOT is_correction
                AND (new.timestamp, new.position) <= (old.timestamp, old.position) AS is_repeat,
            CASE
                -- Only a pulled row that is newer than the stored one gets this far.
                WHEN new.origin IS NOT NULL THEN old.digest = new.digest
                -- A pulled row becomes this machine's own once it is read from a transcript here.
                WHEN old.origin IS NOT NULL AND old.withdrawn IS DISTINCT FROM '{UNLINKED}'
                THEN new.reader_version IS NULL
                WHEN old.withdrawn = '{MISREAD}' AND new.withdrawn IS NULL THEN false
                WHEN old.withdrawn = '{UNLINKED}' THEN new.evidence IS DISTINCT FROM 'manual'
                WHEN old.digest = new.digest THEN true
                WHEN is_correction THEN false
                -- A link has its strongest evidence, and dates from the first claim of that.
                WHEN old.action = '{HANDOFF}'
                THEN (internal.evidence_rank(old.evidence), old.position)
                    < (internal.evidence_rank(new.evidence), new.position)
                -- A later record completed the row, such as a command's exit. The earlier record,
                -- read again, must not take that back.
                ELSE is_repeat AND new.timestamp < old.timestamp AND new.position < old.position
            END AS is_kept,
            is_kept AND old.digest = new.digest AND new.reader_version IS NOT NULL
                AND old.origin IS NULL
                AND old.reader_version IS DISTINCT FROM new.reader_version AS needs_confirming
        FROM events AS old JOIN incoming AS new USING (event_id)
        """
    )
    return database.run(
        """SELECT count(*) FILTER (is_kept), count(*) FILTER (NOT is_kept),
            count(*) FILTER (needs_confirming)
        FROM known"""
    )[0]


def _keep_stored_text(database: Database, stores_text: bool) -> bool:
    """Put stored text back into the incoming rows that would erase it. Return True if any would.

    Text goes missing when the retention has changed to `metadata`, or when a runtime has emptied
    or rewritten a record. A later record of the same event may still replace its text.
    """
    candidates = database.run(
        f"""SELECT event_id::VARCHAR FROM known
        WHERE NOT is_kept AND action <> '{USAGE}'
            AND (is_repeat OR is_correction OR NOT $stores_text)""",
        stores_text=stores_text,
    )
    if not candidates:
        return False
    ids = [event_id for (event_id,) in candidates]
    # Picking rows by their number spares DuckDB from unpacking the text of all the others.
    stored = rows_with_ids(database, ids) if len(ids) <= _MAX_ROWS_PICKED else "true"
    must_keep = {column: _would_be_lost(column) for column in _TEXT_COLUMNS}
    must_keep["attributes"] = """length(old.attributes) > coalesce(length(new.attributes), 0)
        AND NOT (is_correction AND $stores_text)"""
    kept = (f"{c} = CASE WHEN {sql} THEN old.{c} ELSE new.{c} END" for c, sql in must_keep.items())
    filled = database.value(
        f"""UPDATE incoming AS new
        SET {", ".join(kept)}, digest = NULL,
            reader_version = CASE WHEN NOT is_rewritten THEN new.reader_version END,
            redacted = new.redacted OR old.redacted, truncated = new.truncated OR old.truncated
        FROM (
            SELECT *, road = 0 AND reader_version IS NULL AND origin IS NULL AS is_rewritten,
                -- `beacon redact` changes a row's text, and leaves its digest.
                digest <> {_digest(database)} AS was_edited
            FROM events WHERE {stored} AND event_id IN (SELECT unnest($ids::VARCHAR[])::UUID)
        ) AS old JOIN (SELECT event_id, is_correction FROM known) USING (event_id)
        WHERE old.event_id = new.event_id AND ({" OR ".join(must_keep.values())})""",
        ids=ids,
        stores_text=stores_text,
    )
    if filled:
        database.run(f"UPDATE incoming SET digest = {_digest(database)} WHERE digest IS NULL")
    return filled > 0


def _would_be_lost(column: str) -> str:
    """Return the SQL condition under which the stored text of a column has to be kept."""
    old, new = f"old.{column}", f"coalesce(new.{column}, '')"
    # A newer reader may move text to another column, as when a command turns out not to have run.
    gains = (f"(old.{c} IS NULL AND new.{c} IS NOT NULL)" for c in _TEXT_COLUMNS)
    has_moved = f"is_correction AND $stores_text AND ({' OR '.join(gains)})"
    redactions = f"len(string_split({{}}, '{REDACTED}'))"
    return f"""({old} <> '' AND (
        ({new} = '' AND NOT ({has_moved}))
        OR (is_rewritten AND new.timestamp = old.timestamp AND NOT starts_with({new}, {old}))
        OR (was_edited AND {new} <> '' AND {redactions.format(old)} > {redactions.format(new)})
    ))"""

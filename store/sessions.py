"""Read and write `internal.sessions`, which has each session's title, directory and parent."""

import os
from collections.abc import Collection, Sequence

import msgspec
from msgspec.structs import asdict, replace

from ..core.model.event import PROMPT, Session, SessionKey
from .database import Database, Row
from .projects import copy_to_events, project_columns
from .titles import MAX_PROMPT_START, title_from

IN_SESSIONS = """session_id IN (SELECT unnest($session_ids::VARCHAR[]))
    AND harness || ' ' || session_id IN (SELECT unnest($session_keys::VARCHAR[]))"""
"""A condition that picks the sessions which were given to `session_parameters`."""

_MAX_PROMPTS_TRIED = 10
_LOWEST_RANK = -(2**62)


def session_parameters(keys: Collection[SessionKey]) -> dict[str, list[str]]:
    """Return the SQL parameters that `IN_SESSIONS` needs to pick these sessions."""
    return {
        "session_ids": [session_id for _, session_id in keys],
        "session_keys": [" ".join(key) for key in keys],
    }


def stored_sessions(
    database: Database, among: Sequence[Session]
) -> dict[SessionKey, tuple[Session, bool]]:
    """Return the stored state of these sessions, each with whether its transcript still exists."""
    return {
        key: (msgspec.convert(row, Session), row["source_present"])
        for key, row in stored_rows(database, among).items()
    }


def stored_rows(database: Database, among: Sequence[Session]) -> dict[SessionKey, Row]:
    rows = database.rows(
        "FROM internal.sessions WHERE session_id IN (SELECT unnest($ids::VARCHAR[]))",
        ids=[session.session_id for session in among],
    )
    return {(row["harness"], row["session_id"]): row for row in rows}


def every_session(database: Database) -> list[tuple[Session, bool]]:
    """Return each stored session, with whether its transcript is still there."""
    rows = database.rows("FROM internal.sessions")
    return [(msgspec.convert(row, Session), row["source_present"]) for row in rows]


def session_titles(database: Database) -> dict[SessionKey, str | None]:
    rows = database.run("SELECT harness, session_id, title FROM internal.sessions")
    return {(harness, session_id): title for harness, session_id, title in rows}


def source_paths(database: Database) -> dict[SessionKey, str | None]:
    rows = database.run("SELECT harness, session_id, source_path FROM internal.sessions")
    return {(harness, session_id): path for harness, session_id, path in rows}


def session_entries(database: Database) -> list[Row]:
    """List every session in the shape of a catalog's entries, even one that has no events left."""
    return database.rows(
        """SELECT
            harness, session_id AS id, s.title, s.directory, updated_at,
            s.relation IS NOT DISTINCT FROM 'subagent' AS subagent,
            s.parent_session_id AS parent_id
        FROM internal.sessions AS s LEFT JOIN sessions USING (harness, session_id)
        WHERE session_id <> ''"""
    )


def merge_sessions(database: Database, updates: Sequence[Session]) -> None:
    """Apply the updates to the stored sessions. Only a session that changes takes a revision."""
    stored = stored_rows(database, updates)
    merged: list[tuple[Row | None, Row]] = []
    for update in updates:
        old = stored.get(update.key)
        base = _as_own(old) if old and old["origin"] and _is_first_hand(update) else old
        session = msgspec.convert(base, Session).merged(update) if base else update
        new = (base or {}) | asdict(session) | project_columns(base, update, session.directory)
        new["source_present"] = new.get("source_present") or bool(update.source_path)
        merged.append((old, new))
    save_merged_rows(database, merged)


def save_merged_rows(database: Database, merged: Sequence[tuple[Row | None, Row]]) -> None:
    """Write each new row that differs from its old one, and copy a new project to its events."""
    write_rows(database, [new for old, new in merged if new != old])
    moved = [
        new["session_id"]
        for old, new in merged
        if old and (old["project"], old["repository"]) != (new["project"], new["repository"])
    ]
    if moved:
        copy_to_events(database, moved)


def _is_first_hand(update: Session) -> bool:
    """Return whether the update is from a transcript or an agent, and not from another Beacon."""
    return bool(update.source_path or (update.directory and not update.project))


def _as_own(pulled: Row) -> Row:
    """Return a pulled session as this machine's own. Any title that is found here will win."""
    return pulled | {"origin": None, "project_state": None, "title_rank": _LOWEST_RANK}


def replace_sessions(database: Database, changed: Sequence[tuple[Session, bool]]) -> None:
    """Write these sessions, each paired with whether its transcript still exists."""
    stored = stored_rows(database, [session for session, _ in changed]) if changed else {}
    rows = [
        stored.get(session.key, {}) | asdict(session) | {"source_present": present}
        for session, present in changed
    ]
    write_rows(database, rows)


def write_rows(database: Database, rows: list[Row]) -> None:
    if rows:
        database.run(
            """DELETE FROM internal.sessions
            WHERE harness || ' ' || session_id IN (SELECT unnest($keys::VARCHAR[]))""",
            keys=[f"{row['harness']} {row['session_id']}" for row in rows],
        )
    revised = [row | {"revision": database.next_revision()} for row in rows]
    database.insert("internal.sessions", revised)


def title_by_first_prompt(database: Database, keys: Collection[SessionKey]) -> None:
    """Title each of these sessions that has no name by its first prompt that is not withdrawn."""
    titles: dict[SessionKey, Session] = {}
    for harness, session_id, text, position in database.run(
        f"""SELECT harness, session_id, left(prompt_text, {MAX_PROMPT_START}), position FROM events
        WHERE action = '{PROMPT}' AND withdrawn IS NULL AND {IN_SESSIONS}
        QUALIFY row_number() OVER (PARTITION BY harness, session_id ORDER BY position)
            <= {_MAX_PROMPTS_TRIED}
        ORDER BY position""",
        **session_parameters(keys),
    ):
        if (offer := title_from((harness, session_id), text, position)).title:
            titles.setdefault(offer.key, offer)
    changed: list[tuple[Session, bool]] = []
    for row in database.rows(
        f"FROM internal.sessions WHERE title_rank <= 0 AND {IN_SESSIONS}",
        **session_parameters(keys),
    ):
        old = msgspec.convert(row, Session)
        offer = titles.get(old.key) or Session(harness=old.harness, session_id=old.session_id)
        if (offer.title, offer.title_rank) != (old.title, old.title_rank):
            new = replace(old, title=offer.title, title_rank=offer.title_rank)
            changed.append((new, row["source_present"]))
    replace_sessions(database, changed)


def mark_missing(
    database: Database,
    harness: str,
    roots: tuple[str, ...],
    found: Collection[str],
    among: Collection[str] | None,
) -> None:
    """Mark the sessions whose transcripts are gone.

    `found` has the ids that are now under `roots`, and each root ends in a slash. If `among` is
    given, only those sessions are checked.
    """
    gone = [
        session_id
        for session_id, path in database.run(
            """SELECT session_id, source_path FROM internal.sessions
            WHERE harness = $harness AND source_present""",
            harness=harness,
        )
        if (among is None or session_id in among)
        and session_id not in found
        and not _is_elsewhere(path, roots)
    ]
    if gone:
        database.revise(
            """UPDATE internal.sessions
            SET source_present = false,
                revision = $revision + list_position($ids::VARCHAR[], session_id)
            WHERE harness = $harness AND session_id IN (SELECT unnest($ids::VARCHAR[]))""",
            harness=harness,
            ids=gone,
        )


def _is_elsewhere(path: str, roots: tuple[str, ...]) -> bool:
    """Return whether the transcript exists outside the folders that were searched."""
    return not f"{path}/".startswith(roots) and os.path.exists(path)

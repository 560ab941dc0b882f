"""Keep the rows of `internal.sessions` for the sessions that ran on another machine."""

from collections.abc import Collection, Sequence

from msgspec.structs import asdict

from ..core.model.event import Session, SessionKey
from .database import Database, Row
from .projects import project_columns
from .sessions import save_merged_rows, stored_rows

_REPORTED = ("directory", "branch", "parent_session_id", "relation")


def merge_pulled_sessions(
    database: Database, updates: Sequence[Session], reported: Collection[SessionKey], origin: str
) -> None:
    """Apply the updates. Those in `reported` are a sender's newest word, and the rest fill gaps."""
    updates = [update for update in updates if update.session_id]
    stored = stored_rows(database, updates)
    merged: list[tuple[Row | None, Row]] = []
    for update in updates:
        old = stored.get(update.key)
        new = dict(old) if old else _new_row(update.key, origin)
        is_report = update.key in reported and bool(new["origin"])
        if is_report:
            new |= _reported_columns(database, new, update)
        new |= _title_columns(new, update, is_report=is_report)
        merged.append((old, new))
    save_merged_rows(database, merged)


def pulled_sessions(database: Database) -> set[SessionKey]:
    return set(
        database.run("SELECT harness, session_id FROM internal.sessions WHERE origin IS NOT NULL")
    )


def host_if_pulled(database: Database, key: SessionKey) -> str | None:
    """Return the machine that a pulled session ran on, or None for one of this machine's."""
    if key not in pulled_sessions(database):
        return None
    return database.value(
        "SELECT arg_min(host, road) FROM events WHERE harness = $harness AND session_id = $id",
        harness=key[0],
        id=key[1],
    )


def has_several_hosts(database: Database) -> bool:
    """Return whether the store has events of several machines, so that lists should name them."""
    return database.value("SELECT coalesce(min(host) <> max(host), false) FROM events")


def _new_row(key: SessionKey, origin: str) -> Row:
    """Return the row of a session of which only the id is known. Its events may come first."""
    columns = {"source_present": False, "project_state": "foreign", "origin": origin}
    return asdict(Session(harness=key[0], session_id=key[1])) | columns


def _reported_columns(database: Database, old: Row, update: Session) -> Row:
    columns = {name: getattr(update, name) for name in _REPORTED}
    if old["relation"] == "fork" and not update.relation and _forks_across_machines(database, old):
        del columns["parent_session_id"], columns["relation"]
    # An older release names no project, so the session gets one from its directory.
    project = project_columns(None, update, update.directory)
    return columns | {"project": project["project"], "repository": project["repository"]}


def _forks_across_machines(database: Database, fork: Row) -> bool:
    """Return whether the parent is another machine's, of which the sender may know nothing."""
    parent = Session(harness=fork["harness"], session_id=fork["parent_session_id"] or "")
    row = stored_rows(database, [parent]).get(parent.key)
    return bool(row and row["origin"] != fork["origin"])


def _title_columns(old: Row, update: Session, *, is_report: bool) -> Row:
    if update.title and update.title == old["title"] and old["origin"]:
        return {"title_rank": min(old["title_rank"], update.title_rank)}
    if update.title and (is_report or not old["title"]):
        return {"title": update.title, "title_rank": update.title_rank}
    return {}

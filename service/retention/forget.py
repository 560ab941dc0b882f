"""Removes sessions permanently, and keeps a later sync from bringing them back."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime

import msgspec

from ...core.config.settings import Capture, load_config
from ...core.errors import BeaconError
from ...core.fs.folders import leads_into, spellings
from ...core.model.event import REDACTED, SessionKey
from ...core.model.session_lookup import matching, require_one
from ...handoff.notes.projects import all_projects
from ...handoff.notes.storage import remove_notes
from ...ingest.pipeline import Pipeline
from ...ingest.redaction import Redactor
from ...store import reading
from ...store.delete import delete_forgotten
from ...store.old_copies import remove_free_copies
from ...store.round_lock import exclusive_writer
from ...store.rule_progress import hidden_from_rules
from ...store.sessions import session_entries
from ...store.tombstone_backup import Forgotten
from ...store.writer import Writer
from ...sync.catalog import Catalog, Entry
from ...sync.drain_spool import drain
from ...sync.listing import describe_session
from . import side_files
from .external_copies import Copy, out_of_reach
from .outbox_scrub import scrub_outbox


class ChosenSession(msgspec.Struct):
    harness: str
    session_id: str
    title: str | None = None
    updated_at: datetime | None = None


class ForgetResult(msgspec.Struct):
    """Counts of what a forget removed, and the copies that it could not remove."""

    sessions: list[ChosenSession] = []
    events: int = 0
    alerts: int = 0
    briefs: int = 0
    notes: int = 0
    queued_alerts: int = 0
    out_of_reach: list[Copy] = []


def choose_to_forget(
    ids: Sequence[str], project: str | None, harness: str | None, on_warning: Callable[[str], None]
) -> tuple[list[ChosenSession], list[str]]:
    """Return the sessions to forget, and the names of the projects whose notes go with them."""
    sessions = choose(ids, project, harness)
    projects = [] if harness else _projects_with_notes(project)
    if project is not None and (unclear := _sessions_possibly_in(project, harness)):
        on_warning(
            f"these stay, since their directory is redacted and may or may not be {project}. "
            f"Forget them by id if it is: {' '.join(unclear)}"
        )
    if not sessions and not projects:
        raise BeaconError(
            f"no session began in {project} or below. `beacon handoff list` shows where each did."
        )
    return sessions, projects


def choose(ids: Sequence[str], project: str | None, harness: str | None) -> list[ChosenSession]:
    """Return the sessions with these ids or in this project, together with their subagents.

    A session is found whether it is stored, still in the spool, or not synced yet.
    """
    config = load_config()
    with exclusive_writer(config) as writer:
        drain(writer, config.capture)
    catalog = Catalog()
    # A session may be both on disk and in the store, and either entry may lack its directory or
    # its parent.
    entries = [
        ((entry.harness, entry.id), entry)
        for entry in (*catalog.entries(subagents=True), *_stored_sessions())
        if harness in (None, entry.harness)
    ]
    known = dict(entries)
    titles = {key: entry.title for key, entry in known.items()}
    forgotten = [key for key in Forgotten.load().sessions if harness in (None, key[0])]
    keys = {
        require_one(wanted, dict.fromkeys(matching(wanted, forgotten)) | titles) for wanted in ids
    }
    if project is not None:
        folders = spellings(project)
        keys |= {key for key, entry in entries if leads_into(entry.directory, folders)}
        hidden = {key for key, entry in entries if REDACTED in (entry.directory or "")}
        places = _unredacted_directories(catalog, hidden)
        keys |= {key for key, directory in places if leads_into(directory, folders)}
    while children := {
        key
        for key, entry in entries
        if entry.subagent and (entry.harness, entry.parent_id) in keys and key not in keys
    }:
        keys |= children
    return [
        ChosenSession(*key, known[key].title, known[key].updated_at)
        if key in known
        else ChosenSession(*key)
        for key in sorted(keys)
    ]


def _sessions_possibly_in(project: str, harness: str | None) -> list[str]:
    """Return the ids of the sessions that may or may not be in the project.

    Their stored directory is redacted, and no transcript is left to say what it was.
    """
    folders = {*map(Redactor.configured().redact, spellings(project))} - spellings(project)
    if not folders:
        return []
    sources = Catalog().sources(harness)
    return sorted(
        entry.id
        for entry in _stored_sessions()
        if harness in (None, entry.harness) and leads_into(entry.directory, folders)
        if (entry.harness, entry.id) not in sources
    )


def _projects_with_notes(project: str | None) -> list[str]:
    """Return the names of the projects in that folder that have notes."""
    folders = spellings(project) if project is not None else ()
    return [each.name for each in all_projects() if leads_into(each.root, folders)]


def forget(sessions: Sequence[ChosenSession], projects: Collection[str] = ()) -> ForgetResult:
    """Forget the sessions, and remove all the notes of `projects`."""
    config, keys = load_config(), {(each.harness, each.session_id) for each in sessions}
    sources = Catalog().sources()
    with exclusive_writer(config) as writer:
        # This is saved first. If anything below fails, the sessions still stay out, and the next
        # round finishes the work.
        forgotten = Forgotten.load()
        forgotten.briefs |= side_files.briefs_of(keys - forgotten.sessions)
        forgotten.sessions |= keys
        forgotten.unfinished |= keys
        forgotten.save()
        try:
            drain(writer, config.capture)
            done = finish_forgetting(writer, projects)
        except BeaconError as error:
            raise BeaconError(
                f"{error} Their text may still be on disk; the next sync tries again."
            ) from error
        writer.release()
        remove_free_copies()
    done.sessions = list(sessions)
    transcripts = (source.path for key in keys for source in sources.get(key, ()))
    done.out_of_reach = out_of_reach(config, transcripts)
    return done


def finish_forgetting(writer: Writer, projects: Collection[str] = ()) -> ForgetResult:
    """Delete what is left of the forgotten sessions. The caller must hold the round's lock."""
    forgotten = Forgotten.load()
    keys: set[SessionKey] = forgotten.unfinished
    done = ForgetResult(
        briefs=side_files.remove_session_files(keys, forgotten.briefs),
        notes=remove_notes(side_files.mentions_any(keys), projects),
    )
    with writer.transaction() as database, hidden_from_rules(database):
        deleted = delete_forgotten(database, forgotten)
        done.queued_alerts = scrub_outbox(database, Redactor(), forgotten.sessions)
    done.events, done.alerts = deleted.events, deleted.alerts
    side_files.clear_leftovers()
    if keys or deleted.events:
        writer.rewrite()
    forgotten.unfinished = set()
    forgotten.save()
    return done


def _unredacted_directories(
    catalog: Catalog, keys: Collection[SessionKey]
) -> list[tuple[SessionKey, str | None]]:
    """Read each session's directory from its transcript, since two can be redacted alike."""
    pipeline, sources = Pipeline(Capture()), catalog.sources()
    return [
        (key, describe_session(source, pipeline, catalog.warnings).directory)
        for key in keys
        for source in sources.get(key, ())
    ]


def _stored_sessions() -> list[Entry]:
    with reading() as database:
        return msgspec.convert(session_entries(database), list[Entry])

"""Forgetting sessions for good."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime

import msgspec

from ...core.config.settings import Capture, load_config
from ...core.errors import BeaconError
from ...core.fs.folders import is_within, spellings
from ...core.model.event import REDACTED, SessionKey
from ...core.model.session_lookup import matching, require_one
from ...handoff.notes.projects import all_projects
from ...handoff.notes.storage import remove_notes
from ...ingest.pipeline import Pipeline
from ...ingest.redaction import Redactor
from ...store import reading
from ...store.delete import delete_forgotten
from ...store.forgotten import Forgotten
from ...store.rule_progress import unseen_by_rules
from ...store.sessions import session_entries
from ...store.writer import Writer
from ...sync.catalog import Catalog, Entry
from ...sync.drain import drain
from ...sync.listing import describe_session
from ..locks import exclusive_writer
from . import side_files
from .external_copies import Copy, out_of_reach
from .outbox_scrub import renew_evidence


class Chosen(msgspec.Struct):
    harness: str
    session_id: str
    title: str | None = None
    updated_at: datetime | None = None


class Forgetting(msgspec.Struct):
    sessions: list[Chosen] = []
    events: int = 0
    alerts: int = 0
    briefs: int = 0
    notes: int = 0
    queued_alerts: int = 0
    out_of_reach: list[Copy] = []


def choose_to_forget(
    ids: Sequence[str], project: str | None, harness: str | None, on_warning: Callable[[str], None]
) -> tuple[list[Chosen], list[str]]:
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


def choose(ids: Sequence[str], project: str | None, harness: str | None) -> list[Chosen]:
    """With their subagents, whether they are stored, still in the spool, or not synced yet."""
    config = load_config()
    with exclusive_writer(config) as writer:
        drain(writer, config.capture)
    catalog = Catalog()
    # A session may be in both, and each may lack its directory or its parent.
    entries = [
        ((entry.harness, entry.id), entry)
        for entry in (*catalog.entries(subagents=True), *_stored())
        if harness in (None, entry.harness)
    ]
    known = dict(entries)
    titles = {key: entry.title for key, entry in known.items()}
    already = [key for key in Forgotten.load().sessions if harness in (None, key[0])]
    keys = {
        require_one(wanted, dict.fromkeys(matching(wanted, already)) | titles) for wanted in ids
    }
    if project is not None:
        folders = spellings(project)
        keys |= {key for key, entry in entries if is_within(entry.directory, folders)}
        hidden = {key for key, entry in entries if REDACTED in (entry.directory or "")}
        places = _directories_in_clear(catalog, hidden)
        keys |= {key for key, directory in places if is_within(directory, folders)}
    while children := {
        key
        for key, entry in entries
        if entry.subagent and (entry.harness, entry.parent_id) in keys and key not in keys
    }:
        keys |= children
    return [
        Chosen(*key, known[key].title, known[key].updated_at) if key in known else Chosen(*key)
        for key in sorted(keys)
    ]


def _sessions_possibly_in(project: str, harness: str | None) -> list[str]:
    """The ids of sessions whose directory is redacted, could be in it, and has no other record."""
    folders = {*map(Redactor.configured().redact, spellings(project))} - spellings(project)
    if not folders:
        return []
    sources = Catalog().sources(harness)
    return sorted(
        entry.id
        for entry in _stored()
        if harness in (None, entry.harness) and is_within(entry.directory, folders)
        if (entry.harness, entry.id) not in sources
    )


def _projects_with_notes(project: str | None) -> list[str]:
    """The names of the projects in that folder that have notes."""
    folders = spellings(project) if project is not None else ()
    return [each.name for each in all_projects() if is_within(each.root, folders)]


def forget(sessions: Sequence[Chosen], projects: Collection[str] = ()) -> Forgetting:
    """All the notes of `projects` go too."""
    config, keys = load_config(), {(each.harness, each.session_id) for each in sessions}
    sources = Catalog().sources()
    with exclusive_writer(config) as writer:
        # First of all, so that they stay out and the next round finishes, whatever happens now.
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
    done.sessions = list(sessions)
    transcripts = (source.path for key in keys for source in sources.get(key, ()))
    done.out_of_reach = out_of_reach(config, transcripts)
    return done


def finish_forgetting(writer: Writer, projects: Collection[str] = ()) -> Forgetting:
    """Only the holder of the round's lock may."""
    forgotten = Forgotten.load()
    keys: set[SessionKey] = forgotten.unfinished
    done = Forgetting(
        briefs=side_files.remove_traces(keys, forgotten.briefs),
        notes=remove_notes(side_files.naming(keys), projects),
    )
    with writer.transaction() as database, unseen_by_rules(database):
        erased = delete_forgotten(database, forgotten)
        done.queued_alerts = renew_evidence(database, Redactor(), forgotten.sessions)
    done.events, done.alerts = erased.events, erased.alerts
    side_files.clear_leftovers()
    if keys or erased.events:
        writer.rewrite()
    forgotten.unfinished = set()
    forgotten.save()
    return done


def _directories_in_clear(
    catalog: Catalog, keys: Collection[SessionKey]
) -> list[tuple[SessionKey, str | None]]:
    """From the transcripts, since two folders can be redacted to the same name."""
    pipeline, sources = Pipeline(Capture()), catalog.sources()
    return [
        (key, describe_session(source, pipeline, catalog.warnings).directory)
        for key in keys
        for source in sources.get(key, ())
    ]


def _stored() -> list[Entry]:
    with reading() as database:
        return msgspec.convert(session_entries(database), list[Entry])

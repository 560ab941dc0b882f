"""Applies the current redaction patterns to what is already stored."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...core.config.settings import load_config
from ...core.fs.files import replace_file
from ...core.fs.layout import rejected_payloads_folder, store_path
from ...core.model.event import PROMPT, Session
from ...handoff.delivery.armed import Armed
from ...handoff.notes.storage import revise_notes
from ...ingest.pipeline import REDACTED_FIELDS, Pipeline
from ...ingest.redaction import Redactor
from ...store import Database
from ...store.events import events_where, update_events
from ...store.lineage import update_link_columns
from ...store.old_copies import remove_free_copies
from ...store.paging import revision_ranges
from ...store.projects import redact_places
from ...store.raised_alerts import remove_text_from_reasons
from ...store.redaction_progress import mark_redacted
from ...store.round_lock import exclusive_writer
from ...store.rule_progress import hidden_from_rules
from ...store.sessions import every_session, merge_sessions, replace_sessions
from ...store.source_history import update_source_histories
from ...store.titles import title_from
from ...store.triage import redact_alerts
from ...sync.drain_spool import drain
from . import side_files
from .external_copies import Copy, out_of_reach
from .outbox_scrub import scrub_outbox

_SESSION_TEXTS = ("title", "directory", "branch")


class RedactResult(msgspec.Struct):
    """Counts of what was changed, and the copies that could not be changed."""

    events: int = 0
    sessions: int = 0
    briefs: int = 0
    notes: int = 0
    queued_alerts: int = 0
    out_of_reach: list[Copy] = []


def redact() -> RedactResult:
    """Redact the store, the briefs, the notes and the queued alerts."""
    config, done, redactor = load_config(), RedactResult(), Redactor.configured()
    with exclusive_writer(config) as writer:
        done.briefs = sum(_redact_brief(path, redactor) for path, _ in side_files.brief_files())
        for path in side_files.armed_files():
            _redact_armed(path, redactor)
        done.notes = revise_notes(redactor.redact)
        if store_path().exists():
            done.events, done.sessions = redact_rows(writer.transaction)
        # The spool is drained only after the rows are redacted, since the rules have yet to see
        # the events in it.
        drain(writer, config.capture)
        if store_path().exists():
            with writer.transaction() as database:
                done.queued_alerts = scrub_outbox(database, redactor)
            side_files.clear_leftovers()
            # Rewrite even if nothing changed, since an earlier run may have stopped before this.
            writer.rewrite()
            with writer.transaction() as database:
                mark_redacted(database)
        writer.release()
        remove_free_copies()
    done.out_of_reach = out_of_reach(config)
    done.out_of_reach += [
        Copy("unread", str(path)) for path in rejected_payloads_folder().glob("*")
    ]
    return done


def redact_rows(transaction: Callable[[], AbstractContextManager[Database]]) -> tuple[int, int]:
    """Redact the stored rows, and return how many events and how many sessions changed."""
    pipeline, events = Pipeline.for_reading(truncates=False), 0
    with transaction() as database:
        ranges = revision_ranges(database, 0, database.revision)
    for after, until in ranges:
        with transaction() as database, hidden_from_rules(database):
            events += _redact_events(database, pipeline, after, until)
    with transaction() as database, hidden_from_rules(database):
        sessions = _redact_sessions(database, pipeline)
        redact_alerts(database, pipeline.redact)
        update_link_columns(database)
        update_source_histories(database)
    return events, sessions


def _redact_events(database: Database, pipeline: Pipeline, after: int, until: int) -> int:
    span = "revision > $after AND revision <= $until"
    stored = events_where(database, span, after=after, until=until)
    pairs = [(old, new) for old in stored if (new := pipeline.redacted_again(old)) != old]
    changed = [new for _, new in pairs]
    # DuckDB writes a column of a whole row group again, so those that stay the same are left out.
    columns = [
        name
        for name in REDACTED_FIELDS
        if name == "redacted" or any(getattr(old, name) != getattr(new, name) for old, new in pairs)
    ]
    update_events(database, changed, columns)
    remove_text_from_reasons(database, [event.event_id for event in changed])
    # A title is the start of a prompt, and may end in half a secret, which no pattern matches.
    prompts = (
        event for event in reversed(changed) if event.action == PROMPT and not event.withdrawn
    )
    if titles := {e.session: title_from(e.session, e.prompt_text, e.position) for e in prompts}:
        merge_sessions(database, list(titles.values()))
    return len(changed)


def _redact_sessions(database: Database, pipeline: Pipeline) -> int:
    changed: list[tuple[Session, bool]] = []
    for session, is_present in every_session(database):
        texts = {name: text for name in _SESSION_TEXTS if (text := getattr(session, name))}
        clean = replace(session, **{name: pipeline.redact(text) for name, text in texts.items()})
        clean.project, clean.repository = pipeline.redact_project(clean.project, clean.repository)
        if clean != session:
            changed.append((clean, is_present))
    replace_sessions(database, changed)
    redact_places(database, pipeline.redact)
    return len(changed)


def _redact_brief(path: Path, redactor: Redactor) -> bool:
    """Redact a brief's file, and return whether it changed."""
    text = side_files.read_text_or_empty(path)
    if (clean := _redact_below_first_line(text, redactor)) != text:
        replace_file(path, clean.encode())
    return clean != text


def _redact_armed(path: Path, redactor: Redactor) -> None:
    with suppress(ValueError, TypeError):
        armed = Armed(**msgspec.json.decode(side_files.read_text_or_empty(path)))
        if (clean := _redact_below_first_line(armed.text, redactor)) != armed.text:
            replace_file(path, msgspec.json.encode(armed._replace(text=clean)._asdict()))


def _redact_below_first_line(brief: str, redactor: Redactor) -> str:
    """Redact all but the first line, which holds the id that identifies the brief."""
    first, newline, rest = brief.partition("\n")
    return first + newline + redactor.redact(rest)

"""Loads a session's page from the store, or from its transcript when that has more to show."""

import os
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from ...core.config.settings import load_config
from ...core.errors import BeaconError
from ...core.model import event as ev
from ...core.model.event import Event, Session, SessionKey
from ...core.model.times import as_utc
from ...runtimes.base.reader import Source
from ...runtimes.registry import BY_HARNESS
from ...store import Database, reading
from ...store.events import events_by_id
from ...store.pulled_sessions import host_if_pulled
from ...store.queries import conversation as queries
from ...store.redaction_progress import lacks_new_patterns
from ...sync.catalog import Catalog
from ...sync.status import is_collected, known_cursors
from ...sync.targets import Target
from ..brief.history import History
from ..brief.markdown import plural
from .finding import Finder
from .folding import counterpart, steps_of
from .page import Page
from .relatives import stated_relatives, stored_relatives
from .steps import Step


class Request(NamedTuple):
    """What the user asked to see. At least one of `session` and `around` is given."""

    session: str | None
    harness: str | None = None
    tools: bool = False
    around: str | None = None
    context: int = 5
    """How many steps to show on each side of the one that `around` names."""


def load_page(catalog: Catalog, request: Request) -> Page:
    """Return the page that was asked for, or raise an error that says why there is none.

    The store is much quicker than a long transcript, so it is used unless it lacks something.
    """
    capture = load_config().capture
    prefix = None if request.around is None else queries.event_prefix(request.around)
    with reading() as database:
        finder = Finder(catalog, database, capture)
        key = None if request.session is None else finder.resolve(request.session, request.harness)
        marked = _stored_event(database, prefix, key) if prefix else None
        if not (key := key or (marked and marked.session)):
            raise _no_such_event(prefix)
        loader = _Loader(finder, request, key, prefix, marked)
        stored = loader.from_store(database)
        # An event that is not in the store can only be in the transcript.
        is_usable = bool(marked or not prefix)
        sources = finder.sources_of(key)
        is_behind = not stored or not _is_synced(sources)
        if stored and is_usable and not (sources and (is_behind or loader.lacks_something(stored))):
            return loader.explained(stored)
        copied = queries.copied_ids(database, key)
    from ..export.history_loader import load_history

    # The lock is released first, since a sync would have to wait for the reading.
    history = load_history(catalog, (key[0], sources[-1].session_id)) if sources else None
    if history and history.origin == "session_store":
        page = loader.from_transcript(history, copied, stored)
        if page:
            return page
    if not is_usable:
        raise _no_such_event(prefix)
    if stored:
        return loader.explained(stored)
    if key in finder.pruned:
        raise BeaconError(f"the session {key[1]} was pruned, and its transcript is gone.")
    raise BeaconError(f"the session {key[1]} cannot be read, and the store has none of its events.")


def _stored_event(database: Database, prefix: str, key: SessionKey | None) -> Event | None:
    """Return the one stored event that the prefix means, or None if it means none."""
    found = queries.events_meant_by(database, prefix)
    inside = [event_id for event_id, session in found.items() if key in (None, session)]
    if len(inside) > 1:
        listing = "".join(f"\n  {each}  {'/'.join(found[each])}" for each in inside)
        raise BeaconError(f'"{prefix}" matches several events. Give more of the id:{listing}')
    if found and not inside:
        other = "/".join(next(iter(found.values())))
        raise BeaconError(f'"{prefix}" is in another session, {other}. Leave out the ID to see it.')
    event = next(iter(events_by_id(database, inside).values()), None)
    if event and not event.session_id:
        raise BeaconError(f'the event "{prefix}" is in no session. `beacon query` can show it.')
    return event


def _no_such_event(prefix: str | None) -> BeaconError:
    return BeaconError(
        f'no event or alert has an id that starts with "{prefix}". `beacon search` and '
        "`beacon alerts` print such ids."
    )


def _is_synced(sources: list[Source]) -> bool:
    cursors = known_cursors(Target.of(BY_HARNESS[sources[0].harness])) if sources else {}
    return all(is_collected(source, cursors.get(source.key)) for source in sources)


class _Loader:
    """Builds the page of one session, from either of its two sources."""

    def __init__(
        self,
        finder: Finder,
        request: Request,
        key: SessionKey,
        prefix: str | None,
        marked: Event | None,
    ) -> None:
        self._finder, self._request, self._key = finder, request, key
        self._prefix, self._marked = prefix, marked
        self._is_excluded = cache(finder.is_excluded)
        self._cut = 0
        self._notes_on_exclusion: list[str] = []
        runtime = BY_HARNESS.get(key[0])
        self._has_times = not runtime or runtime.has_times
        finder.require_shown(finder.stored.get(key) or Session(harness=key[0], session_id=key[1]))
        if marked and finder.is_excluded(marked.directory):
            raise BeaconError(f'"{prefix}" happened in a folder that `[capture] exclude` names.')

    def from_store(self, database: Database) -> Page | None:
        session = self._finder.stored.get(self._key)
        started_at, updated_at, self._cut = queries.extent(database, self._key)
        if not session or not (started_at or self._marked):
            return None
        events = queries.conversation_events(database, self._key, whole=self._request.tools)
        wanted = self._marked
        if not (wanted and wanted.superseded):
            events = [event for event in events if not event.superseded]
        marked = wanted and (counterpart(wanted, events) or _inserted(wanted, events))
        if wanted and marked:
            is_same = marked.event_id == wanted.event_id
            whole = (
                wanted if is_same else events_by_id(database, [marked.event_id])[marked.event_id]
            )
            marked.output, marked.diff = whole.output or wanted.output, whole.diff
        steps, total = self._steps(events, marked)
        if self._finder.capture.redact_patterns or lacks_new_patterns(database):
            session = _redacted_again(session, steps)
        return Page(
            session=session,
            origin="store",
            started_at=started_at and as_utc(started_at),
            updated_at=updated_at and as_utc(updated_at),
            has_times=self._has_times,
            relatives=stored_relatives(self._finder, database, session),
            notes=[],
            host=host_if_pulled(database, self._key),
            steps=steps,
            total=total,
        )

    def from_transcript(
        self, history: History, copied: set[str], stored: Page | None
    ) -> Page | None:
        """Return the transcript's page, or None if it lacks the event that was asked for."""
        session = history.session
        self._finder.require_shown(session)
        if stored:
            session.project = stored.session.project
            session.title = stored.session.title or session.title
        events = [event for event in history.events if event.event_id not in copied]
        wanted = self._marked
        if self._prefix and not wanted:
            wanted = next((e for e in events if e.event_id.startswith(self._prefix)), None)
        marked = wanted and counterpart(wanted, events)
        if self._prefix and (not marked or self._is_excluded(marked.directory)):
            return None
        steps, total = self._steps(events, marked)
        times = [event.timestamp for event in events if event.action != ev.RUNNING_COST]
        notes = [] if stored else ["This session is not in the store, so links may be missing."]
        return Page(
            session=session,
            origin="transcript",
            started_at=min(times, default=None),
            updated_at=max(times, default=None),
            has_times=self._has_times,
            relatives=stored.relatives if stored else stated_relatives(self._finder, history),
            notes=notes + self._notes_on_exclusion,
            steps=steps,
            total=total,
        )

    def lacks_something(self, stored: Page) -> bool:
        """Return whether the transcript may have text for this page that the store does not."""
        is_cut = any(
            step.event.truncated and (step.is_unfolded or step.is_speech) for step in stored.steps
        )
        return is_cut or _lacks_text(stored) or self._key in self._finder.pruned

    def explained(self, stored: Page) -> Page:
        """Add the notes that say what a page from the store lacks."""
        path = stored.session.source_path
        is_gone = path and not os.path.exists(path)
        lacks_text = _lacks_text(stored)
        notes = {
            "The transcript is gone, so this comes from Beacon's store.": is_gone,
            "The store holds only metadata for some or all of this session, and not its text. "
            "`[capture] retention` decides that.": lacks_text and not stored.host,
            "The machine that this session ran on forwarded no text, or this one stores none. "
            "`retention` in its `[[forward]]` decides that.": lacks_text and stored.host,
            f"The store holds only the start and end of long texts, in {plural(self._cut, 'event')}"
            " of this session.": self._cut and (is_gone or self.lacks_something(stored)),
            "The start of this session was pruned.": self._key in self._finder.pruned,
        }
        stored.notes = [note for note, applies in notes.items() if applies]
        stored.notes += self._notes_on_exclusion
        return stored

    def _steps(self, events: list[Event], marked: Event | None) -> tuple[list[Step], int]:
        """Return the steps to show, and how many the session has."""
        if self._finder.capture.exclude:
            allowed = [event for event in events if not self._is_excluded(event.directory)]
            if len(allowed) < len(events):
                self._notes_on_exclusion = ["What happened in excluded folders is left out."]
            events = allowed
        steps = steps_of(events, whole=self._request.tools, marked=marked)
        return _near_the_mark(steps, self._request.context), len(steps)


def _near_the_mark(steps: list[Step], context: int) -> list[Step]:
    """Keep the marked step, its neighbours and the request that led to it, if a step is marked."""
    at = next((at for at, step in enumerate(steps) if step.is_marked), None)
    if at is None:
        return steps
    first = max(at - context, 0)
    prompts = [step for step in steps[: at + 1] if step.event.action == ev.PROMPT]
    # A long request would push the marked step off the screen.
    request = [replace(step, is_shortened=True) for step in prompts[-1:] if step.number <= first]
    return request + steps[first : at + context + 1]


def _inserted(event: Event, events: list[Event]) -> Event:
    """Put an event that is not usually shown, such as a link, among the others."""
    if all(other.road == event.road for other in events):
        earlier = sum(other.position <= event.position for other in events)
    else:
        earlier = sum(other.timestamp <= event.timestamp for other in events)
    events.insert(earlier, event)
    return event


def _lacks_text(page: Page) -> bool:
    return any(
        not (step.event.command or step.text)
        for step in page.steps
        if step.event.action in (ev.PROMPT, ev.MESSAGE, ev.COMMAND)
    )


def _redacted_again(session: Session, steps: list[Step]) -> Session:
    """Apply the current patterns, which may be newer than what is stored."""
    from ...ingest.pipeline import Pipeline

    pipeline = Pipeline.for_reading(truncates=False)
    for step in steps:
        step.event = pipeline.redacted_again(step.event)
        step.start = step.start and pipeline.redacted_again(step.start)
        step.report = step.report and pipeline.redacted_again(step.report)
    names = ("title", "directory", "branch", "project")
    texts = {name: pipeline.redact(text) for name in names if (text := getattr(session, name))}
    return replace(session, **texts)

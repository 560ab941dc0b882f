"""Gives the dashboard the steps that `beacon show` prints, and finds the step of any event.

A long session has too much text to load for each page. Its steps are therefore folded from an
outline of its events, and `load_texts` completes the few that are on the page.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ...core.config.settings import load_config
from ...core.errors import BeaconError
from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from ...store import Database
from ...store.events import events_by_id
from ...store.queries import conversation as queries
from ...sync.catalog import Catalog
from .finding import Finder
from .folding import counterpart, is_unnamed_todo_item, steps_of
from .steps import KINDS, Step


class Timeline(NamedTuple):
    """A session's steps. The one that was asked for has `is_marked`."""

    steps: list[Step]
    is_whole: bool
    """Whether thinking, scripts and what the user took back are among the steps."""
    notes: list[str]
    marked: Step | None = None
    stands_for: str | None = None
    """The action of the event that was asked for, if the marked step is only the nearest to it."""


def event_in(database: Database, key: SessionKey, given: str) -> Event:
    """Return the session's event that has this id or prefix, or raise an error."""
    found = queries.events_meant_by(database, queries.event_prefix(given))
    inside = [event_id for event_id, session in found.items() if session == key]
    if len(inside) > 1:
        raise BeaconError(f'"{given}" matches several steps. Give more of the id.')
    if inside and (event := queries.outline_event(database, inside[0])):
        return event
    if others := ["/".join(each) for each in found.values() if each != key and each[1]]:
        raise BeaconError(f'the step "{given}" is in another session, {others[0]}.')
    raise BeaconError(f'this session has no step "{given}".')


def load_timeline(
    database: Database, key: SessionKey, *, whole: bool, wanted: Event | None
) -> Timeline:
    """Return the steps. They are whole even without `whole`, if only that would show `wanted`."""
    stored = queries.outline_events(database, key, with_thinking=whole)
    events = _without_excluded(database, stored)
    notes = ["What happened in excluded folders is left out."] * (len(events) < len(stored))
    steps = steps_of(events if whole else [e for e in events if not e.superseded], whole=whole)
    if not wanted:
        return Timeline(steps, whole, notes)
    twin = counterpart(wanted, events) or wanted
    marked = _step_of(twin, steps)
    if not marked and not whole and twin.action in KINDS:
        everything = load_timeline(database, key, whole=True, wanted=wanted)
        if not everything.stands_for:
            return everything
    stands_for = None if marked else wanted.action
    if marked and wanted.action in (ev.COMPLETED, ev.FAILED, ev.READ):
        # What a search found may be only in this report of the call.
        marked.report = wanted
    if marked := marked or _nearest(wanted, steps):
        marked.is_marked = True
    return Timeline(steps, whole, notes, marked, stands_for)


def load_texts(database: Database, steps: Sequence[Step]) -> None:
    """Replace the outlines in these steps with the whole events."""
    ids = {e.event_id for step in steps for e in (step.event, step.start, step.report) if e}
    events = events_by_id(database, ids)
    for step in steps:
        outline, step.event = step.event, events[step.event.event_id]
        step.start = step.start and events[step.start.event_id]
        step.report = step.report and events[step.report.event_id]
        if outline.action == ev.TODO_ITEM and is_unnamed_todo_item(step.event):
            step.event.message_text = outline.message_text


def _without_excluded(database: Database, events: list[Event]) -> list[Event]:
    capture = load_config().capture
    if not capture.exclude:
        return events
    is_excluded = cache(Finder(Catalog(), database, capture).is_excluded)
    return [event for event in events if not is_excluded(event.directory)]


def _step_of(event: Event, steps: Sequence[Step]) -> Step | None:
    """Return the step that shows the event, or else another part of the same call."""
    for step in steps:
        if event.event_id in (step.event.event_id, step.start and step.start.event_id):
            return step
    return next((s for s in steps if event.call_id and s.event.call_id == event.call_id), None)


def _nearest(event: Event, steps: Sequence[Step]) -> Step | None:
    """Return the nearest step. Each channel numbers its own positions, so time comes first."""

    def distance(step: Step) -> tuple[object, ...]:
        return abs(step.event.timestamp - event.timestamp), abs(
            step.event.position - event.position
        )

    return min(steps, key=distance, default=None)

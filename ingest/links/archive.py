"""Gives the detectors the prompts, texts and sessions of one span of time."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from ...core.model.links import CONTINUATION, Kind
from ...store import Database
from ...store.events import as_events
from ...store.lineage import under_way_since
from ...store.link_claims import Parent, parents
from ...store.paging import PAGE_BYTES, pages_of, split_by_size
from .texts import Text, load_texts, texts_where
from .words import Shingle, shingles_of, words_of

T = TypeVar("T")

MAX_PROMPT_DELAY = timedelta(minutes=2)
"""A session that a command started has its prompt within this time."""

_PROMPT_START = 2000
"""This many characters of each of a span's prompts are kept in memory."""

_MAX_CHARACTERS_KEPT = 3_000_000
"""A text's words and shingles take up to fifty times the memory of the text itself."""
_MAX_NEW_CHARACTERS = 8_000_000
"""These are kept without their words."""
_MAX_OUTPUTS_COMPARED = 50
_LINE_NUMBER = re.compile(r"^ *\d+[\t→:|]", re.MULTILINE)
_COLUMNS = f"""event_id::VARCHAR AS event_id, fact_id::VARCHAR AS fact_id, timestamp, action,
    category, harness, collection_method, session_id, position, directory, project, prompt_kind,
    left(prompt_text, {_PROMPT_START}) AS prompt_text, brief_id, attributes"""


class Span(NamedTuple):
    """A period of time, which includes its start and not its end."""

    since: datetime
    until: datetime


IN_SPAN = "timestamp >= $since AND timestamp < $until"
_IS_NEW = f"revision > $after AND {IN_SPAN}"


class Archive:
    """The store as the detectors see it, for the search of one span of time."""

    def __init__(self, database: Database, span: Span) -> None:
        self.database, self.span = database, span
        self._new: dict[str, Text] = {}
        self._new_after: int | None = None
        self._kept: dict[str, Text] = {}
        self._characters_kept = 0
        self._seen: dict[Text, set[Shingle]] = {}

    def new_texts(self, after: int) -> Iterator[Text]:
        """Yield the span's texts above this revision. If there is room, keep them too."""
        texts: dict[str, Text] = {}
        size = 0
        for text in texts_where(self.database, _IS_NEW, after=after, **self.span._asdict()):
            if (size := size + len(text.content)) <= _MAX_NEW_CHARACTERS:
                texts[text.event_id] = text
            yield text
        if size <= _MAX_NEW_CHARACTERS:
            self._new, self._new_after = texts, after

    def texts_between(self, first: datetime, end: datetime) -> Iterator[Text]:
        """Yield the texts from `first` until just before `end`, in any order."""
        yield from (text for text in self._new.values() if first <= text.timestamp < end)
        others = texts_where(
            self.database,
            f"timestamp >= $first AND timestamp < $end AND ({_IS_NEW}) IS NOT true",
            first=first,
            end=end,
            after=self._new_after,
            **self.span._asdict(),
        )
        yield from map(self._keep, others)

    def with_texts(
        self, items: Sequence[T], ids_of: Callable[[T], Collection[str]]
    ) -> Iterator[tuple[T, list[Text]]]:
        """Yield each item with the texts of the events that it names, loaded a page at a time."""
        ids = {event_id for item in items for event_id in ids_of(item)}
        kept = {each: text for each in ids if (text := self._kept.get(each) or self._new.get(each))}
        first, unread = load_texts(self.database, ids - kept.keys(), PAGE_BYTES)
        first |= kept
        for page in split_by_size(items, lambda item: sum(unread.get(i, 0) for i in ids_of(item))):
            wanted = {each for item in page for each in ids_of(item) if each in unread}
            texts = first | load_texts(self.database, wanted).texts
            for item in page:
                yield item, [self._keep(texts[each]) for each in ids_of(item) if each in texts]

    def prompt_text(self, prompt: Event) -> Text:
        """Return the text of a prompt from `whole_prompts`."""
        content = prompt.prompt_text or ""
        return self._keep(
            Text(prompt.event_id, prompt.session, prompt.timestamp, prompt.action, content)
        )

    def _keep(self, text: Text) -> Text:
        """Return the copy of the text that keeps its words, so that they are seldom split again."""
        if text.event_id not in self._kept:
            if self._characters_kept > _MAX_CHARACTERS_KEPT:
                self._kept, self._seen, self._characters_kept = {}, {}, 0
            self._kept[text.event_id] = Text(
                text.event_id, text.session, text.timestamp, text.action, text.content
            )
            self._characters_kept += len(text.content)
        return self._kept[text.event_id]

    def seen_before(self, reply: Text) -> set[Shingle]:
        """Return those of the reply's shingles that its session had from a command or a file."""
        if reply not in self._seen:
            # With `output IS NOT NULL`, DuckDB would decompress the output of other sessions too.
            outputs = self.database.run(
                f"""SELECT output FROM facts
                WHERE session_id = $id AND timestamp <= $until
                    AND action IN ('{ev.COMMAND}', '{ev.READ}')
                ORDER BY output IS NULL, timestamp DESC, position DESC
                LIMIT {_MAX_OUTPUTS_COMPARED}""",
                id=reply.session[1],
                until=reply.timestamp,
            )
            plain = (words_of(_LINE_NUMBER.sub("", output)) for (output,) in outputs if output)
            seen = (shingle for words in plain for shingle in shingles_of(words))
            self._seen[reply] = set(reply.shingles).intersection(seen)
        return self._seen[reply]

    @cached_property
    def prompts(self) -> list[Event]:
        """The prompts that people gave in the span, oldest first, each cut to its start."""
        since, until = self.span
        return [prompt for prompt in self.early_prompts if since <= prompt.timestamp < until]

    def whole_prompts(self) -> Iterator[list[Event]]:
        """Yield `prompts` with all of their text, a page at a time."""

        def id_if_cut(prompt: Event) -> list[str]:
            return [prompt.event_id] if len(prompt.prompt_text or "") == _PROMPT_START else []

        for page in pages_of(self.database, self.prompts, id_if_cut, ["prompt_text"]):
            cut = [event_id for prompt in page for event_id in id_if_cut(prompt)]
            whole = load_texts(self.database, cut).texts
            yield [
                replace(prompt, prompt_text=text.content)
                if (text := whole.get(prompt.event_id))
                else prompt
                for prompt in page
            ]

    @cached_property
    def early_prompts(self) -> list[Event]:
        """The span's prompts and those just outside it, among which are those of its starts."""
        return [event for event in self._events if event.action == ev.PROMPT]

    @cached_property
    def starts(self) -> list[Event]:
        """The events with which sessions started in the span or just before it, oldest first."""
        return [e for e in self._events if e.action == ev.STARTED and e.timestamp < self.span.until]

    def kind_at(self, event: Event) -> Kind:
        """Return the kind of a link at this event: context, if the session was under way."""
        since = self._under_way_since.get(event.session)
        is_under_way = since is not None and since <= (event.timestamp, event.position)
        return "context" if is_under_way or event.session in self._parents else CONTINUATION

    def owner(self, session: SessionKey) -> SessionKey:
        """Return the stored session that a subagent works for, or else the session itself."""
        return next((key for key in self._line_of(session) if not self.has_owner(key)), session)

    def is_subagent(self, session: SessionKey) -> bool:
        return session in self._parents and self._parents[session].spawned

    def has_owner(self, session: SessionKey) -> bool:
        """Return whether the session is a subagent of one that is stored."""
        return self.is_subagent(session) and self._parents[session].is_stored

    def are_related(self, one: SessionKey, other: SessionKey) -> bool:
        """Return whether they are one session, or forks or subagents that lead back to one."""
        return not set(self._line_of(one)).isdisjoint(self._line_of(other))

    def _line_of(self, session: SessionKey) -> Iterator[SessionKey]:
        """Yield the session, and then each of its parents."""
        seen: set[SessionKey] = set()
        while session not in seen:
            seen.add(session)
            yield session
            session = self._parents[session].key if session in self._parents else session

    @cached_property
    def _parents(self) -> dict[SessionKey, Parent]:
        return parents(self.database)

    @cached_property
    def _under_way_since(self) -> dict[SessionKey, tuple[datetime, int]]:
        return under_way_since(self.database, {prompt.session for prompt in self.prompts})

    @cached_property
    def _events(self) -> list[Event]:
        rows = self.database.rows(
            f"""SELECT {_COLUMNS} FROM facts
            WHERE {IN_SPAN} AND action IN ('{ev.PROMPT}', '{ev.STARTED}') AND NOT delegated
                AND session_id <> ''
            ORDER BY timestamp, position""",
            since=self.span.since - MAX_PROMPT_DELAY,
            until=self.span.until + MAX_PROMPT_DELAY,
        )
        return as_events(rows)

"""Loads the prompts, replies and plans that the detectors compare."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from ...core.model.links import CONTINUATION, Kind
from ...runtimes.plans import PLAN_TOOLS, plan_in_arguments, plan_in_prompt, plan_in_reply
from ...store import Database
from ...store.events import as_events, picking
from ...store.lineage import under_way_since
from ...store.link_claims import Parent, parents
from ...store.paging import pages_of
from .words import SHINGLE, STRIDE, Shingle, hash_of, shingles_of, words_of

T = TypeVar("T")

MAX_PROMPT_DELAY = timedelta(minutes=2)
"""A session that a command started has its prompt within this time."""

_PROMPT_START = 2000
"""This many characters of each of a span's prompts are kept in memory."""

_MAX_CHARACTERS_KEPT = 3_000_000
"""A text's words and shingles take up to fifty times the memory of the text itself."""
_MAX_OUTPUTS_COMPARED = 50
_LINE_NUMBER = re.compile(r"^ *\d+[\t→:|]", re.MULTILINE)
_HAS_TEXT = f"""(
    action IN ('{ev.PROMPT}', '{ev.MESSAGE}')
    OR (action = '{ev.INVOKED}' AND tool_name IN {PLAN_TOOLS})
    OR (file_operation = 'create' AND regexp_matches(file_path, '(?i)plan[^/]*(/[^/]*)?\\.md$'))
)"""
_CONTENT = "coalesce(prompt_text, message_text, tool_input, diff)"
_COLUMNS = f"""event_id::VARCHAR AS event_id, fact_id::VARCHAR AS fact_id, timestamp, action,
    category, harness, collection_method, session_id, position, directory, project, prompt_kind,
    left(prompt_text, {_PROMPT_START}) AS prompt_text, brief_id, attributes"""


@dataclass(eq=False)
class Text:
    """A prompt, a reply or a plan."""

    event_id: str
    session: SessionKey
    timestamp: datetime
    action: str
    content: str

    @property
    def is_prompt(self) -> bool:
        return self.action == ev.PROMPT

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.content)

    @cached_property
    def shingles(self) -> dict[Shingle, int]:
        """The text's shingles, each with a position at which it starts."""
        return {shingle: at for at, shingle in enumerate(shingles_of(self.words))}

    @cached_property
    def plan(self) -> set[Shingle]:
        """The shingles of the plan that the text is or proposes."""
        if self.action == ev.MESSAGE:
            return set(shingles_of(words_of(plan_in_reply(self.content) or "")))
        return set() if self.is_prompt else set(self.shingles)

    def fingerprints(self) -> set[int]:
        """Return the hashes that are stored for the text."""
        starts = range(0, len(self.words) - SHINGLE + 1, STRIDE)
        shingles = [tuple(self.words[start : start + SHINGLE]) for start in starts]
        if self.is_prompt and (handed := plan_in_prompt(self.content)):
            # The plan may be too short to hold any of the others.
            shingles += islice(shingles_of(words_of(handed.text)), STRIDE)
        return set(map(hash_of, shingles))


class Span(NamedTuple):
    """A period of time, which includes its start and not its end."""

    since: datetime
    until: datetime


IN_SPAN = "timestamp >= $since AND timestamp < $until"


class Archive:
    """The store as the detectors see it, for the search of one span of time."""

    def __init__(self, database: Database, span: Span) -> None:
        self.database, self.span = database, span
        self._kept: dict[str, Text] = {}
        self._characters_kept = 0
        self._seen: dict[Text, set[Shingle]] = {}

    def texts(self, condition: str, **parameters: object) -> Iterator[Text]:
        """Yield the texts that meet a SQL condition, oldest first."""
        ids = self.database.run(
            f"""SELECT event_id::VARCHAR FROM events
            WHERE {condition} AND is_fact AND {_HAS_TEXT} AND session_id <> ''
            ORDER BY timestamp, event_id""",
            **parameters,
        )
        for _, texts in self.with_texts(ids, lambda row: row):
            yield from texts

    def with_texts(
        self, items: Sequence[T], ids_of: Callable[[T], Collection[str]]
    ) -> Iterator[tuple[T, list[Text]]]:
        """Yield each item with the texts of the events that it names, loaded a page at a time."""
        for page in pages_of(self.database, items, ids_of, [_CONTENT]):
            ids = {event_id for item in page for event_id in ids_of(item)}
            texts = {each: self._kept[each] for each in ids & self._kept.keys()}
            texts |= self._load(ids - texts.keys())
            for item in page:
                yield item, [self._keep(texts[each]) for each in ids_of(item) if each in texts]

    def prompt_text(self, prompt: Event) -> Text:
        """Return the text of a prompt from `whole_prompts`."""
        content = prompt.prompt_text or ""
        return self._keep(
            Text(prompt.event_id, prompt.session, prompt.timestamp, prompt.action, content)
        )

    def _load(self, event_ids: Collection[str]) -> dict[str, Text]:
        if not event_ids:
            return {}
        condition, parameters = picking(self.database, event_ids)
        rows = self.database.run(
            f"""SELECT event_id::VARCHAR, harness, session_id, timestamp, action, {_CONTENT}
            FROM events WHERE {condition} AND is_fact AND {_HAS_TEXT} AND session_id <> ''""",
            **parameters,
        )
        return {
            event_id: Text(event_id, (harness, session_id), timestamp, action, text)
            for event_id, harness, session_id, timestamp, action, content in rows
            if content
            for text in [plan_in_arguments(content) if action == ev.INVOKED else content]
        }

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
            outputs = self.database.run(
                f"""SELECT output FROM facts
                WHERE session_id = $id AND timestamp <= $until AND output IS NOT NULL
                    AND action IN ('{ev.COMMAND}', '{ev.READ}')
                ORDER BY timestamp DESC, position DESC LIMIT {_MAX_OUTPUTS_COMPARED}""",
                id=reply.session[1],
                until=reply.timestamp,
            )
            plain = (words_of(_LINE_NUMBER.sub("", output)) for (output,) in outputs)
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
            whole = self._load([event_id for prompt in page for event_id in id_if_cut(prompt)])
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

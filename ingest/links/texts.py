"""Reads prompts, replies and plans from the store, a page at a time.

DuckDB decompresses 2,048 rows of a column to read one. So a text is read in the statement that
finds it if there is room, and the large columns that may hold a plan are read only for plans.
"""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from itertools import count, islice
from typing import NamedTuple

import msgspec

from ...core.model import event as ev
from ...core.model.event import SessionKey
from ...runtimes.plans import PLAN_TOOLS, plan_in_arguments, plan_in_prompt, plan_in_reply
from ...store import Database
from ...store.events import picking
from ...store.paging import PAGE_BYTES, split_by_size
from .words import STRIDE, Shingle, hashes_of, shingles_of, spaced_shingles_of, words_of

_HAS_TEXT = f"""(
    action IN ('{ev.PROMPT}', '{ev.MESSAGE}')
    OR (action = '{ev.INVOKED}' AND tool_name IN {PLAN_TOOLS})
    OR (file_operation = 'create' AND regexp_matches(file_path, '(?i)plan[^/]*(/[^/]*)?\\.md$'))
)"""
_SAID = "coalesce(prompt_text, message_text)"
_PLAN = "coalesce(tool_input, diff)"


class Text(msgspec.Struct, eq=False, dict=True):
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
    def plain(self) -> str:
        return " ".join(words_of(self.content))

    @cached_property
    def shingles(self) -> dict[Shingle, int]:
        """The text's shingles, each with a position at which it starts."""
        return dict(zip(shingles_of(self.words), count(), strict=False))

    @cached_property
    def plan(self) -> set[Shingle]:
        """The shingles of the plan that the text is or proposes."""
        if self.action == ev.MESSAGE:
            proposed = plan_in_reply(self.content)
            return set(shingles_of(words_of(proposed))) if proposed else set()
        return set() if self.is_prompt else set(self.shingles)

    def fingerprints(self) -> set[int]:
        """Return the hashes that are stored for the text."""
        # Few texts are ever compared, and keeping the words of all costs more than splitting again.
        shingles = spaced_shingles_of(words_of(self.content), STRIDE)
        if self.is_prompt and (handed := plan_in_prompt(self.content)):
            # The plan may be too short to hold any of the others.
            shingles += islice(shingles_of(words_of(handed.text)), STRIDE)
        return set(hashes_of(shingles))


class Page(NamedTuple):
    """The texts that there was room for, and the bytes of each of the others, by event."""

    texts: dict[str, Text]
    unread: dict[str, int]


def texts_where(database: Database, condition: str, **parameters: object) -> Iterator[Text]:
    """Yield the texts that meet a SQL condition, in any order."""
    texts, unread = _page_where(database, condition, parameters, PAGE_BYTES)
    yield from texts.values()
    for event_ids in split_by_size(unread, unread.__getitem__):
        yield from load_texts(database, event_ids).texts.values()


def load_texts(database: Database, event_ids: Collection[str], room: int | None = None) -> Page:
    """Load these events' texts. `room` limits the bytes of the plans, and those of the others."""
    return _page_where(database, *picking(database, event_ids), room) if event_ids else Page({}, {})


def _page_where(
    database: Database, condition: str, parameters: Mapping[str, object], room: int | None
) -> Page:
    condition += f" AND is_fact AND session_id <> '' AND {_HAS_TEXT}"
    rows = database.run(_query(_SAID, condition, room), **parameters)
    if plans := [row[0] for row in rows if row[4] not in (ev.PROMPT, ev.MESSAGE)]:
        picked, parameters = picking(database, plans)
        rows += database.run(_query(_PLAN, picked, room), **parameters)
    page = Page({}, {})
    for event_id, harness, session_id, timestamp, action, size, content in rows:
        if content:
            content = plan_in_arguments(content) if action == ev.INVOKED else content
            page.texts[event_id] = Text(event_id, (harness, session_id), timestamp, action, content)
        elif size:
            page.unread[event_id] = size
    return page


def _query(text: str, condition: str, room: int | None) -> str:
    fits = f"sum(strlen({text})) OVER (ROWS UNBOUNDED PRECEDING) <= {room}" if room else "true"
    return f"""SELECT event_id::VARCHAR, harness, session_id, timestamp, action, strlen({text}),
        CASE WHEN {fits} THEN {text} END
    FROM events WHERE {condition}"""

"""Decides which spans of time must be searched again, now that new rows have arrived.

What is found at a prompt depends only on that prompt and on what happened before it. A new row can
therefore change the links of the next few hours, those of later prompts that quote it, and, if it
wrote a document, those of the next month. Searching these again makes the order of syncs
irrelevant, and keeps the work for one new row from growing with the history.

A new prompt reaches less far. It matters only to its session's start, and to the prompts that share
words with it.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from ...core.model import event as ev
from ...store import Database
from ...store.fingerprints import later_prompts
from .archive import IN_SPAN, MAX_PROMPT_DELAY, Span
from .files import DOCUMENT, MAX_AGE, MAY_REDIRECT
from .quotations import RECENT
from .texts import Text, texts_where
from .words import hashes_of, shingles_of, words_of

_COMPARED = (ev.STARTED, ev.PROMPT, ev.MESSAGE, ev.INVOKED, ev.COMMAND, ev.MODIFIED)
_IS_COMPARED = f"action IN {_COMPARED} AND timestamp > 'epoch' AND timestamp < $end"
_MOMENT = timedelta(seconds=1)
_END = datetime(9999, 1, 1)
_MAX_ROWS_AT_ONCE = 100_000
# Beyond these three limits, it is quicker to search everything that follows the oldest new row.
_MANY_ROWS = 5000
_MANY_SPANS = 20
_MANY_HASHES = 500_000


class _Day(NamedTuple):
    """The new rows of one day."""

    first: datetime
    last: datetime
    rows: int
    has_document: bool
    has_only_prompts: bool


def spans_to_search(database: Database, after: int, *, texts_replaced: bool) -> list[Span]:
    """Return the spans that the rows since revision `after` can affect, in order.

    `texts_replaced` says that some of the rows took the place of texts, whose words are now gone.
    """
    if not after:
        first = database.value(f"SELECT min(timestamp) FROM events WHERE {_IS_COMPARED}", end=_END)
        return _all_since(database, first - MAX_PROMPT_DELAY) if first else []
    rows = database.run(
        f"""SELECT min(timestamp), max(timestamp), count(*),
            bool_or(action = '{ev.MODIFIED}' AND regexp_matches(file_path, $document))
                OR bool_or(action = '{ev.COMMAND}' AND regexp_matches(command, $redirect)),
            bool_and(action = '{ev.PROMPT}' AND is_fact AND NOT redacted)
        FROM events WHERE revision > $after AND {_IS_COMPARED}
        GROUP BY timestamp::DATE ORDER BY 1""",
        after=after,
        document=DOCUMENT,
        redirect=MAY_REDIRECT,
        end=_END,
    )
    if not (days := list(map(_Day._make, rows))):
        return []
    if sum(day.rows for day in days) <= _MANY_ROWS:
        spans = [
            Span(first - MAX_PROMPT_DELAY, last + (MAX_AGE if has_document else RECENT) + _MOMENT)
            for first, last, _, has_document, _ in days
        ]
        since, until = spans[0]
        if (hashes := _new_hashes(database, after)) is None:
            return [Span(since, _END)]
        if len(days) == 1 and days[0].has_only_prompts and not texts_replaced:
            near = days[0].last + MAX_PROMPT_DELAY + _MOMENT
            spans = [Span(since, max([near, *_sharing_words(database, hashes, Span(near, until))]))]
        spans = list(_merged(spans + _later_quoting(database, hashes, until)))
        if len(spans) <= _MANY_SPANS:
            return spans
    return _all_since(database, days[0].first - MAX_PROMPT_DELAY)


def _new_hashes(database: Database, after: int) -> set[int] | None:
    """Return the hashes of all the shingles of the new texts, or None if there are too many."""
    hashes: set[int] = set()
    for text in texts_where(database, "revision > $after", after=after):
        hashes.update(_hashes_in(text))
        if len(hashes) > _MANY_HASHES:
            return None
    return hashes


def _later_quoting(database: Database, hashes: set[int], since: datetime) -> list[Span]:
    """Return a span for each prompt from `since` on that has a fingerprint among the hashes."""
    times = later_prompts(database, hashes, since, _MANY_SPANS + 1) if hashes else []
    if len(times) > _MANY_SPANS:
        return [Span(times[0] - MAX_PROMPT_DELAY, _END)]
    return [Span(time - MAX_PROMPT_DELAY, time + _MOMENT) for time in times]


def _sharing_words(database: Database, hashes: set[int], span: Span) -> list[datetime]:
    """Return the moment after each prompt in the span that has any shingle among the hashes."""
    condition = f"action = '{ev.PROMPT}' AND {IN_SPAN}"
    return [
        prompt.timestamp + _MOMENT
        for prompt in (texts_where(database, condition, **span._asdict()) if hashes else ())
        if not hashes.isdisjoint(_hashes_in(prompt))
    ]


def _hashes_in(text: Text) -> Iterator[int]:
    # `text.words` would stay in memory with the whole page.
    return hashes_of(shingles_of(words_of(text.content)))


def _merged(spans: list[Span]) -> Iterator[Span]:
    current, *rest = sorted(spans)
    for span in rest:
        if span.since > current.until:
            yield current
            current = span
        current = Span(current.since, max(current.until, span.until))
    yield current


def _all_since(database: Database, since: datetime) -> list[Span]:
    """Divide the time from `since` on, so that only one part's events are in memory at a time."""
    days = database.run(
        """SELECT timestamp::DATE::TIMESTAMP AS day, count(*) FROM events
        WHERE timestamp >= $since AND timestamp < $end GROUP BY day ORDER BY day""",
        since=since,
        end=_END,
    )
    starts, rows = [since], 0
    for day, count in days:
        if rows >= _MAX_ROWS_AT_ONCE:
            starts.append(day)
            rows = 0
        rows += count
    return [Span(*ends) for ends in pairwise([*starts, _END])]

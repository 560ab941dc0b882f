"""Decides which spans of time must be searched again, now that new rows have arrived.

What is found at a prompt depends only on that prompt and on what happened before it. A new row can
therefore change the links of the next few hours, those of later prompts that quote it, and, if it
wrote a document, those of the next month. Searching these again makes the order of syncs
irrelevant, and keeps the work for one new row from growing with the history.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from ...core.model import event as ev
from ...store import Database
from ...store.fingerprints import later_prompts
from .archive import MAX_PROMPT_DELAY, Archive, Span
from .files import DOCUMENT, MAX_AGE, REDIRECT
from .quotations import RECENT
from .words import hash_of, shingles_of

_COMPARED = (ev.STARTED, ev.PROMPT, ev.MESSAGE, ev.INVOKED, ev.COMMAND, ev.MODIFIED)
_MOMENT = timedelta(seconds=1)
_END = datetime(9999, 1, 1)
_MAX_ROWS_AT_ONCE = 100_000
# Beyond these three limits, it is quicker to search everything that follows the oldest new row.
_MANY_ROWS = 5000
_MANY_SPANS = 20
_MANY_HASHES = 500_000


def spans_to_search(database: Database, after: int) -> list[Span]:
    """Return the spans that the rows since revision `after` can affect, in order."""
    days = database.run(
        f"""SELECT min(timestamp), max(timestamp), count(*),
            bool_or(action = '{ev.MODIFIED}' AND regexp_matches(file_path, $document))
                OR bool_or(action = '{ev.COMMAND}' AND regexp_matches(command, $redirect))
        FROM events
        WHERE revision > $after AND action IN {_COMPARED}
            AND timestamp > 'epoch' AND timestamp < $end
        GROUP BY timestamp::DATE ORDER BY 1""",
        after=after,
        document=DOCUMENT,
        redirect=REDIRECT,
        end=_END,
    )
    if not days:
        return []
    if after and sum(rows for _, _, rows, _ in days) <= _MANY_ROWS:
        spans = [
            Span(first - MAX_PROMPT_DELAY, last + (MAX_AGE if has_document else RECENT) + _MOMENT)
            for first, last, _, has_document in days
        ]
        spans = list(_merged(spans + _quoting_prompts(database, after, spans[0])))
        if len(spans) <= _MANY_SPANS:
            return spans
    return _all_since(database, days[0][0] - MAX_PROMPT_DELAY)


def _quoting_prompts(database: Database, after: int, first: Span) -> list[Span]:
    """Return a span for each prompt after the first span that shares words with a new text."""
    hashes: set[int] = set()
    for text in Archive(database, first).texts("revision > $after", after=after):
        hashes.update(map(hash_of, shingles_of(text.words)))
        if len(hashes) > _MANY_HASHES:
            return [Span(first.since, _END)]
    times = later_prompts(database, hashes, first.until, _MANY_SPANS + 1) if hashes else []
    if len(times) > _MANY_SPANS:
        return [Span(times[0] - MAX_PROMPT_DELAY, _END)]
    return [Span(time - MAX_PROMPT_DELAY, time + _MOMENT) for time in times]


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

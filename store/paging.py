"""Divide rows into pages of a bounded number of bytes.

A row has from a hundred bytes to over 64 KiB, so a number of rows says little about memory. DuckDB
also reads a column 2,048 rows at a time, which can take half of its memory. It then has no room to
sort or to keep that text. So a query that may meet many rows selects and sorts them without their
text, and the text is loaded one page at a time.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

from .database import Database

T = TypeVar("T")

PAGE_BYTES = 16_000_000
HAS_AN_ID = "event_id IN (SELECT unnest($ids::VARCHAR[])::UUID)"
_LONG_COLUMNS = ("prompt_text", "message_text", "command")
TEXT_COLUMNS = (*_LONG_COLUMNS, "tool_input", "output", "diff", "file_path", "attributes")
_SHORT_ROW_BYTES = 8192
_OTHER_BYTES = 500
_FEW_ROWS = 200
"""This many rows fit in a page even with the longest text, so they need not be measured."""


def split_by_size(
    items: Iterable[T], size_of: Callable[[T], int], limit: int = PAGE_BYTES
) -> Iterator[list[T]]:
    """Yield the items in order, in lists of at most `limit`. A larger item is alone in its list."""
    page: list[T] = []
    total = 0
    for item in items:
        size = size_of(item)
        if page and total + size > limit:
            yield page
            page, total = [], 0
        page.append(item)
        total += size
    if page:
        yield page


def pages_of(
    database: Database,
    items: Sequence[T],
    ids_of: Callable[[T], Collection[str]],
    columns: Sequence[str] = TEXT_COLUMNS,
) -> list[list[T]]:
    """Divide the items, so that these columns of the events which a page names fit in memory."""
    ids = {event_id for item in items for event_id in ids_of(item)}
    if len(ids) <= _FEW_ROWS:
        return [list(items)] if items else []
    sizes: dict[str, int] = dict(
        database.run(
            f"SELECT event_id::VARCHAR, {bytes_in(columns)} FROM events WHERE {HAS_AN_ID}",
            ids=list(ids),
        )
    )
    if sum(sizes.values()) <= PAGE_BYTES:
        return [list(items)]
    return list(split_by_size(items, lambda item: sum(sizes.get(i, 0) for i in ids_of(item))))


def has_its_share_of_a_page(row_count: int) -> str:
    """Return the SQL condition that a row is so short that this many such rows fit in a page."""
    return f"{bytes_in(TEXT_COLUMNS)} <= {PAGE_BYTES // row_count}"


def revision_ranges(
    database: Database, after: int, until: int, without: Collection[str] = ()
) -> list[tuple[int, int]]:
    """Divide the revisions above `after` and up to `until` into ranges of one page each.

    A row that changes takes a later revision, so the ranges stay small enough while they are used.
    `without` names the columns that will not be loaded.
    """
    ends: list[int] = []
    if until - after > _FEW_ROWS:
        loaded = [column for column in TEXT_COLUMNS if column not in without]
        sizes = database.run(
            f"""SELECT revision, {bytes_in(loaded)} FROM events
            WHERE revision > $after AND revision <= $until ORDER BY revision""",
            after=after,
            until=until,
        )
        ends = _page_ends(sizes)
    return list(pairwise([after, *ends, until])) if until > after else []


def split_condition(database: Database, condition: str, **parameters: object) -> list[str]:
    """Divide a condition on `events` into ones that each select at most a page of long rows.

    This is for a query that copies text while it runs, but returns none. DuckDB holds only 2,048
    rows at a time, so short rows do not count, and an ordinary history needs one query.
    """
    sizes = database.run(
        f"""SELECT revision, {bytes_in(_LONG_COLUMNS)} AS size FROM events
        WHERE ({condition}) AND size > {_SHORT_ROW_BYTES} ORDER BY revision""",
        **parameters,
    )
    if not (ends := _page_ends(sizes)):
        return [condition]
    return [
        f"({condition}) AND revision > {after} AND revision <= {until}"
        for after, until in pairwise([0, *ends, database.revision])
    ]


def _page_ends(sizes: Sequence[tuple[int, ...]]) -> list[int]:
    """Return the last revision of each page but the last, given each row's revision and size."""
    return [page[-1][0] for page in split_by_size(sizes, lambda row: row[1])][:-1]


def bytes_in(columns: Sequence[str]) -> str:
    """Return the SQL for about how many bytes a row takes, if it has these columns of text."""
    return " + ".join([str(_OTHER_BYTES), *(f"coalesce(strlen({c}), 0)" for c in columns)])

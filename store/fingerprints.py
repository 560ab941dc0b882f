"""Stores the hashes by which a prompt finds the earlier texts that it may quote."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

import msgspec

from .database import Database
from .paging import split_by_size

_HASHES_AT_ONCE = 200_000


class Fingerprinted(msgspec.Struct):
    """One event's text, reduced to its hashes."""

    event_id: str
    timestamp: datetime
    is_prompt: bool
    hashes: set[int]


class Occurrence(NamedTuple):
    """A text that has a hash."""

    timestamp: datetime
    event_id: str
    is_prompt: bool


def add_fingerprints(database: Database, texts: Iterable[Fingerprinted]) -> None:
    for page in split_by_size(texts, lambda text: len(text.hashes), _HASHES_AT_ONCE):
        database.run(
            """INSERT INTO internal.fingerprints
            SELECT unnest(t.hashes), t.event_id, t.timestamp, t.is_prompt
            FROM unnest(from_json($texts, '[{
                "event_id": "UUID", "timestamp": "TIMESTAMP", "is_prompt": "BOOL",
                "hashes": ["UINTEGER"]
            }]')) AS given(t)""",
            texts=msgspec.json.encode(page).decode(),
        )


def first_occurrences(
    database: Database, hashes: Collection[int], limit: int
) -> dict[int, list[Occurrence]]:
    """Return, for each hash, the first `limit` prompts and the first `limit` other texts."""
    found: dict[int, list[Occurrence]] = defaultdict(list)
    for key, *occurrence in database.run(
        """SELECT hash, timestamp, event_id::VARCHAR, is_prompt FROM internal.fingerprints
        WHERE hash IN (SELECT unnest(from_json($hashes, '["UINTEGER"]')))
        QUALIFY row_number() OVER (PARTITION BY hash, is_prompt ORDER BY timestamp, event_id)
            <= $limit""",
        hashes=msgspec.json.encode(hashes).decode(),
        limit=limit,
    ):
        found[key].append(Occurrence._make(occurrence))
    return found


def later_prompts(
    database: Database, hashes: Collection[int], since: datetime, limit: int
) -> list[datetime]:
    """Return the times of the first `limit` prompts from `since` on that have one of the hashes."""
    rows = database.run(
        """SELECT DISTINCT timestamp FROM internal.fingerprints
        WHERE timestamp >= $since AND is_prompt
            AND hash IN (SELECT unnest(from_json($hashes, '["UINTEGER"]')))
        ORDER BY timestamp LIMIT $limit""",
        hashes=msgspec.json.encode(hashes).decode(),
        since=since,
        limit=limit,
    )
    return [timestamp for (timestamp,) in rows]


def drop_changed_fingerprints(database: Database, after: int) -> int:
    """Delete the fingerprints of the events that have changed since this revision. Count them."""
    return database.value(
        """DELETE FROM internal.fingerprints
        WHERE event_id IN (SELECT event_id FROM events WHERE revision > $after)""",
        after=after,
    )


def drop_orphaned_fingerprints(database: Database) -> None:
    """Delete the fingerprints of the events that have been deleted."""
    database.run(
        "DELETE FROM internal.fingerprints WHERE event_id NOT IN (SELECT event_id FROM events)"
    )

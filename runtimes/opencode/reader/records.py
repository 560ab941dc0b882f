"""Define the shape that a session is loaded into, whichever layout it is stored in."""

from typing import NamedTuple

from ....core import log
from ....core.model.decoding import Json, as_object, decode
from ...base.reader import Progress


class Message(NamedTuple):
    id: str
    role: str
    created: int
    data: Json
    parts: list[Json]


class StoredSession(NamedTuple):
    """A session's own fields and its messages."""

    header: Json
    """The session's fields, under the names of the database's columns."""
    messages: list[Message]


def parse_record(text: object, progress: Progress, place: str) -> Json:
    """Decode a JSON object. `place` says where it is from, for the log.

    A damaged one gives an empty object, so that the records after it keep their positions.
    """
    try:
        record = as_object(decode(text)) if isinstance(text, str | bytes) else {}
    except (ValueError, RecursionError):
        record = {}
    if not record:
        log.debug("skipped %s: it is not a JSON object, or is empty", place)
        progress.malformed += 1
    return record

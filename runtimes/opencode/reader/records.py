"""A session as every one of the layouts gives it."""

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


class Stored(NamedTuple):
    header: Json
    """With the names of the database's columns."""
    messages: list[Message]


def parsed(text: object, progress: Progress, place: str) -> Json:
    """Empty for what is damaged, which keeps its place so that the rest keep theirs."""
    try:
        record = as_object(decode(text)) if isinstance(text, str | bytes) else {}
    except (ValueError, RecursionError):
        record = {}
    if not record:
        log.debug("skipped %s: it is not a JSON object, or is empty", place)
        progress.malformed += 1
    return record

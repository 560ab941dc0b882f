"""Read what an older task keeps outside its conversation file."""

import os
from functools import lru_cache
from pathlib import Path

from ....core.model.decoding import Json, as_int, as_list, as_object
from ...base.reader import Source
from .documents import load_companion


def requests_in(shown: object) -> dict[int, Json]:
    """Return each model call's time, counts and failure, by the index of the message it sent."""
    requests: dict[int, Json] = {}
    latest: Json = {}
    number = 0
    for entry in map(as_object, as_list(shown)):
        if entry.get("say") == "api_req_started":
            before = as_int(entry.get("conversationHistoryIndex"))
            latest = {**as_object(entry.get("text")), "ts": entry.get("ts"), "request": None}
            latest["failure"] = _message_of(latest.get("streamingFailedMessage"))
            requests[2 * number if before is None else before + 1] = latest
            number += 1
        elif entry.get("ask") == "api_req_failed":
            latest["failure"] = _message_of(entry.get("text"))
    return requests


def _message_of(error: object) -> object:
    """Return an error's message. Later releases write JSON, and earlier ones plain text."""
    return as_object(error).get("message") or error


def listing_of(source: Source) -> Json:
    """Return the task's entry in the list of all tasks."""
    path = Path(source.path).parents[2] / "state/taskHistory.json"
    try:
        status = os.stat(path)
    except OSError:
        return {}
    return _listings(str(path), status.st_size, status.st_ctime_ns).get(source.session_id, {})


@lru_cache(maxsize=4)
def _listings(path: str, *_stamp: int) -> dict[str, Json]:
    """Return the list's entries by task id. `_stamp` only serves as part of the cache's key."""
    entries = map(as_object, as_list(load_companion(path).value))
    return {str(entry.get("id")): entry for entry in entries}

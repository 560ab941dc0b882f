"""Recognise the copied messages that a fork, a restored checkpoint or an import begins with.

The session that made those messages owns them, even if it belongs to another runtime.
"""

from datetime import datetime, timedelta

from ....core.model.decoding import Json, as_int, as_object, as_text
from ....core.model.times import parse_timestamp

_MAX_FORKING_TIME = timedelta(seconds=5)


def copied_until(manifest: Json) -> datetime | None:
    """Return the time at which the messages were copied, or None if none were."""
    metadata = as_object(manifest.get("metadata"))
    times = (
        parse_timestamp(as_object(metadata.get("fork")).get("forkedAt")),
        parse_timestamp(as_object(metadata.get("importedFrom")).get("importedAt")),
        _created(manifest) if metadata.get("restoredFromSessionId") else None,
    )
    return max(filter(None, times), default=None)


def fork_parent(manifest: Json) -> str | None:
    """Return the id of the session that this one was forked or restored from."""
    metadata = as_object(manifest.get("metadata"))
    fork, restored_from = as_object(metadata.get("fork")), metadata.get("restoredFromSessionId")
    # A copy inherits its parent's metadata, so a fork's mark may be the parent's.
    forked, created = parse_timestamp(fork.get("forkedAt")), _created(manifest)
    is_inherited = forked and created and created - forked > _MAX_FORKING_TIME
    forked_from = None if is_inherited and restored_from else fork.get("forkedFromSessionId")
    return as_text(forked_from or restored_from)


def _created(manifest: Json) -> datetime | None:
    """Return the session's creation time. It is taken from the id, which resuming cannot change."""
    milliseconds = as_int(str(manifest.get("session_id")).partition("_")[0])
    return parse_timestamp(milliseconds) or parse_timestamp(manifest.get("started_at"))

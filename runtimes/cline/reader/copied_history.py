"""Recognise the copied messages that a fork, a restored checkpoint or an import begins with.

The session that made those messages owns them, even if it belongs to another runtime.
"""

from datetime import datetime, timedelta

from ....core.model.decoding import Json, as_int, as_object, as_text
from ....core.model.event import SessionKey
from ....core.model.times import parse_timestamp
from ...names import harness_name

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


def imported_from(manifest: Json) -> SessionKey | None:
    """Return the other agent's session that this one was imported from.

    A fork of an import inherits the mark, but it continues its parent.
    """
    mark = as_object(as_object(manifest.get("metadata")).get("importedFrom"))
    tool, session_id = as_text(mark.get("tool")), as_text(mark.get("sourceSessionId"))
    # Without the time of the import, the copies cannot be told from new work.
    is_import = parse_timestamp(mark.get("importedAt")) and not fork_parent(manifest)
    return (harness_name(tool), session_id) if is_import and tool and session_id else None


def _created(manifest: Json) -> datetime | None:
    """Return the session's creation time. It is taken from the id, which resuming cannot change."""
    milliseconds = as_int(str(manifest.get("session_id")).partition("_")[0])
    return parse_timestamp(milliseconds) or parse_timestamp(manifest.get("started_at"))

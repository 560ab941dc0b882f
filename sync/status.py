"""Compare a runtime's files with its cursors, to show which sessions have been synced."""

from pathlib import Path
from typing import Any, NamedTuple

from ..runtimes.base.reader import Source
from ..runtimes.registry import reader_of
from ..store.stamp import Stamp
from .cursor_files import CursorFiles
from .cursors import Cursor, last_synced
from .listing import describe_session, updated_at
from .targets import Target

_TRACE_KEY_ALIASES = {"id": "session_id", "source_path": "path", "events_read": "collected_line"}


def known_cursors(target: Target) -> dict[str, Cursor]:
    """Return the cursor of each source that this store has read."""
    cursors, stamp = CursorFiles(target.cursors).load(), Stamp.load()
    return cursors.sources if stamp.has_store() and cursors.epoch == stamp.epoch else {}


def sources_and_cursors(target: Target, problems: list[str]) -> list[tuple[Source, Cursor | None]]:
    """Pair each transcript with its cursor, or with None if this store has not read it."""
    known = known_cursors(target)
    sources = reader_of(target.runtime).discover(target.runtime.harness, target.root, problems)
    return [(source, known.get(source.key)) for source in sources if source.is_transcript]


def is_collected(source: Source, cursor: Cursor | None) -> bool:
    """Return whether the source has been read in full and has not changed since."""
    return cursor is not None and not cursor.is_outdated and cursor.stamp == source.stamp


class History(NamedTuple):
    """Where Beacon looks for a runtime's sessions, and what is there."""

    root: str
    present: bool
    sessions: int
    unread: list[Source]
    """The transcripts that are new or have changed since the last sync."""

    @property
    def waiting_sessions(self) -> int:
        return len({source.session_id for source in self.unread})


def find_history(target: Target, problems: list[str]) -> History:
    found = sources_and_cursors(target, problems)
    return History(
        root=str(target.root),
        present=bool(target.existing_places()),
        sessions=len({source.session_id for source, _ in found}),
        unread=[source for source, cursor in found if not is_collected(source, cursor)],
    )


def _status_path(key: str, root: Path, below: str) -> str | list[str]:
    """Return the value of a path in the status. A key that ends in `_dirs` takes a list."""
    if root.is_file():
        root, below = root.parent, root.name if key.endswith("_path") else below
    return [str(root / below)] if key.endswith("_dirs") else str(root / below)


def runtime_status(target: Target, problems: list[str]) -> dict[str, Any]:
    """Return the runtime's paths and sessions, in agent-beacon's JSON shape."""
    from ..ingest.pipeline import Pipeline

    runtime, pipeline = target.runtime, Pipeline.for_reading()
    sessions: list[dict[str, Any]] = []
    for source, cursor in sources_and_cursors(target, problems):
        session = describe_session(source, pipeline, problems)
        sessions.append(
            {
                "session_id": session.session_id,
                "path": source.path,
                "source": source.store,
                "title": session.title,
                "workspace": session.directory,
                "updated_at": updated_at(source),
                "collected": is_collected(source, cursor),
                "collected_line": cursor.records if cursor else 0,
                "size_bytes": source.size,
                "is_sidechain": session.relation == "subagent",
                "parent_session_id": session.parent_session_id,
            }
        )
    if runtime.unit == "traces":
        sessions = [
            entry | {new: entry[old] for new, old in _TRACE_KEY_ALIASES.items()}
            for entry in sessions
        ]
    return {
        "present": bool(target.existing_places()),
        "state_path": str(target.cursors),
        "last_synced_at": last_synced(runtime),
        **{key: _status_path(key, target.root, below) for key, below in runtime.status_paths},
        runtime.unit: sorted(sessions, key=lambda session: session["updated_at"], reverse=True),
    }

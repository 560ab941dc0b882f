"""Reads Claude Code's transcripts.

A session is in `<project>/<id>.jsonl`, and its subagents are under `<project>/<id>/subagents/`.
`transcript.py` dispatches each record to the other modules, `records.py` has the records' shapes,
and `state.py` has what the cursor keeps.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ....core.model.event import HANDOFF, Item, Session
from ...base.files import file_source, last_logged, walk
from ...base.reader import Progress, Source

VERSION = 2
SIDE_FILES = (".meta.json",)

_SIDE_REQUEST_LOG = "calls.jsonl.record"


def discover(
    harness: str, root: Path, problems: list[str], only: Collection[str] | None = None
) -> Iterator[Source]:
    """Yield each transcript, and each log of requests that were made outside a conversation."""
    start = len(os.path.join(root, ""))
    for path, status in walk(
        root, lambda name: name.endswith((".jsonl", _SIDE_REQUEST_LOG)), problems, only=only
    ):
        *folders, name = path[start:].split(os.sep)
        if name == _SIDE_REQUEST_LOG and len(folders) >= 3:
            source = file_source(harness, folders[-3], path, status)
            source.is_transcript = False
            yield source
        elif len(folders) <= 1 or name.startswith("agent-") or folders[-1] == "subagents":
            session_id = name.removesuffix(".jsonl").removeprefix("agent-")
            source = file_source(harness, session_id, path, status)
            if name.startswith("agent-"):
                # The file that names a subagent may be written after its transcript's last line.
                with suppress(OSError):
                    meta = os.stat(f"{path.removesuffix('.jsonl')}.meta.json")
                    source.stamp += f" {meta.st_size} {meta.st_ctime_ns}"
            yield source


def read(source: Source, progress: Progress) -> Iterator[Item]:
    from .transcript import Transcript

    return Transcript(source, progress).read()


last_activity = last_logged


def glance(source: Source) -> Iterator[Item]:
    """Read only enough of a transcript's start and end to list it."""
    from .transcript import Transcript

    # A link that this transcript gives belongs to another session.
    items = Transcript(source, Progress()).glance()
    return (item for item in items if isinstance(item, Session) or item.action != HANDOFF)

"""Claude Code: `<project>/<id>.jsonl`, with its subagents under `<project>/<id>/subagents/`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ....core.model.event import Item
from ...base.files import file_source, last_logged, walk
from ...base.reader import Progress, Source

VERSION = 2

_SIDE_CALLS = "calls.jsonl.record"


def discover(harness: str, root: Path, problems: list[str]) -> Iterator[Source]:
    start = len(os.path.join(root, ""))
    for path, status in walk(root, lambda name: name.endswith((".jsonl", _SIDE_CALLS)), problems):
        *folders, name = path[start:].split(os.sep)
        if name == _SIDE_CALLS and len(folders) >= 3:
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
    from .transcript import Transcript

    return Transcript(source, Progress()).glance()

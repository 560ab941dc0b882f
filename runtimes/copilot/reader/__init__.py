"""Read Copilot CLI's sessions.

Each is `<id>/events.jsonl`, with its name in `<id>/workspace.yaml`.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ....core.model.event import Item
from ...base.files import file_source, last_logged, walk
from ...base.reader import Progress, Source
from .layout import workspace_path

VERSION = 2
SIDE_FILES = ("/workspace.yaml",)


def discover(
    harness: str, root: Path, problems: list[str], only: Collection[str] | None = None
) -> Iterator[Source]:
    for path, status in walk(root, "events.jsonl".__eq__, problems, depth=2, only=only):
        source = file_source(harness, os.path.basename(os.path.dirname(path)), path, status)
        with suppress(OSError):
            source.stamp += f" {os.stat(workspace_path(source)).st_mtime_ns}"
        yield source


def read(source: Source, progress: Progress) -> Iterator[Item]:
    from .events import Events

    return Events(source, progress).read()


last_activity = last_logged


def glance(source: Source) -> Iterator[Item]:
    from .events import Events

    return Events(source, Progress()).glance()

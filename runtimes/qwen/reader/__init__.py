"""Read Qwen Code's sessions.

Each is `projects/<project>/chats/<id>.jsonl`, with subagents under `<project>/subagents/`.
"""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from ....core.model.event import Item
from ...base.files import file_source, last_logged, walk
from ...base.reader import Progress, Source

VERSION = 2
SIDE_FILES = ()


def discover(
    harness: str, root: Path, problems: list[str], only: Collection[str] | None = None
) -> Iterator[Source]:
    projects = os.path.join(root, "projects", "")
    for path, status in walk(projects, lambda name: name.endswith(".jsonl"), problems, 4, only):
        *folders, name = path[len(projects) :].split(os.sep)
        if folders[1:2] in (["chats"], ["subagents"]):
            session_id = name.removesuffix(".jsonl").removeprefix("agent-")
            yield file_source(harness, session_id, path, status)


def read(source: Source, progress: Progress) -> Iterator[Item]:
    from .transcript import Transcript

    return Transcript(source, progress).read()


last_activity = last_logged


def glance(source: Source) -> Iterator[Item]:
    from .transcript import Transcript

    return Transcript(source, Progress()).glance()

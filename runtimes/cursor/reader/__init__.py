"""Read Cursor's transcripts.

Each is `<slug>/agent-transcripts/<id>/<id>.jsonl`, with its subagents in `<id>/subagents/`.

Its transcripts hold no call ids or results, and none is made up. Newer releases give each user turn
a time, which dates the whole turn. Other turns have the time that the file had at its first sync.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ....core.model.event import Item
from ....core.model.times import parse_timestamp
from ...base.files import file_source, folders_in, walk
from ...base.reader import Progress, Source
from .layout import TRANSCRIPTS, TRUST_FILE

VERSION = 2
SIDE_FILES = (f"/{TRUST_FILE}",)

MAX_TAIL_BYTES = 1 << 18


def discover(
    harness: str, root: Path, problems: list[str], only: Collection[str] | None = None
) -> Iterator[Source]:
    for project in folders_in(root, problems):
        trust = ""
        with suppress(OSError):
            trust = f" {os.stat(os.path.join(project, TRUST_FILE)).st_mtime_ns}"
        folder = os.path.join(project, TRANSCRIPTS)
        for path, status in walk(folder, lambda name: name.endswith(".jsonl"), problems, only=only):
            source = file_source(harness, os.path.basename(path)[: -len(".jsonl")], path, status)
            source.stamp += trust
            yield source


def read(source: Source, progress: Progress) -> Iterator[Item]:
    from .transcript import Transcript

    return Transcript(source, progress).read()


def last_activity(source: Source) -> datetime | None:
    from ...base.lines import last_lines, open_lines
    from .transcript import last_turn_time

    with open_lines(source.path) as file:
        lines = list(last_lines(file, 0, source.size, MAX_TAIL_BYTES))
    return last_turn_time(lines) or parse_timestamp(source.modified)


def glance(source: Source) -> Iterator[Item]:
    from .transcript import Transcript

    return Transcript(source, Progress()).glance()

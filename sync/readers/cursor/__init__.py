"""Cursor: `<slug>/agent-transcripts/<id>/<id>.jsonl`, with its subagents in `<id>/subagents/`.

Its transcripts hold no times, call ids or results, and none is made up.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ....core.event import Item
from ....core.times import moment_of
from ..files import file_source, folders_in, walk
from ..protocol import Progress, Source

VERSION = 2

TRANSCRIPTS = "agent-transcripts"
TRUST_FILE = ".workspace-trusted"


def discover(harness: str, root: Path, problems: list[str]) -> Iterator[Source]:
    for project in folders_in(root, problems):
        trust = ""
        with suppress(OSError):
            trust = f" {os.stat(os.path.join(project, TRUST_FILE)).st_mtime_ns}"
        folder = os.path.join(project, TRANSCRIPTS)
        for path, status in walk(folder, lambda name: name.endswith(".jsonl"), problems):
            source = file_source(harness, os.path.basename(path)[: -len(".jsonl")], path, status)
            source.stamp += trust
            yield source


def read(source: Source, progress: Progress) -> Iterator[Item]:
    from .transcript import Transcript

    return Transcript(source, progress).read()


def last_activity(source: Source) -> datetime | None:
    return moment_of(source.modified)


def glance(source: Source) -> Iterator[Item]:
    from .transcript import Transcript

    return Transcript(source, Progress()).glance()

"""Codex: `rollout-<time>-<id>.jsonl` under `sessions/` and `archived_sessions/`, maybe as zstd."""

import re
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

from ....core.model.decoding import as_object, as_text
from ....core.model.event import Item
from ...base.documents import read_whole
from ...base.files import file_source, last_logged, walk
from ...base.reader import Progress, Source

VERSION = 2

FOLDERS = ("sessions", "archived_sessions")
_NAME = re.compile(r"(?:rollout-)?(?:[\d-]{10}(?:T[\d-]{8})?-)?([^_]*?)(_.*)?\.jsonl(?:\.zst)?")


def discover(harness: str, root: Path, problems: list[str]) -> Iterator[Source]:
    titles = _titles(root)
    for folder in FOLDERS:
        for path, status in walk(root / folder, _NAME.fullmatch, problems):
            source = file_source(harness, named_ids(path)[0], path, status)
            if title := titles.get(source.session_id):
                source.title = title
                source.stamp += f" {crc32(title.encode())}"
            yield source


def read(source: Source, progress: Progress) -> Iterator[Item]:
    from .rollout import Rollout

    return Rollout(source, progress).read()


last_activity = last_logged


def glance(source: Source) -> Iterator[Item]:
    from .rollout import Rollout

    return Rollout(source, Progress()).glance()


def named_ids(path: str) -> tuple[str, str | None]:
    """The session in a rollout's name, and the second id that the file after a rewind has."""
    found = _NAME.fullmatch(path.rpartition("/")[2])
    return (found[1], found[2]) if found else ("", None)


def _titles(root: Path) -> dict[str, str | None]:
    try:
        lines = read_whole(root / "session_index.jsonl").decode(errors="replace").split("\n")
    except OSError:
        return {}
    return {str(row.get("id")): as_text(row.get("thread_name")) for row in map(as_object, lines)}

"""Read pi's sessions. Each is `<time>_<id>.jsonl`, in `--<directory>--/` or in one flat folder."""

from collections.abc import Collection, Iterator
from pathlib import Path

from ....core.model.event import Item
from ...base.files import file_source, last_logged, walk
from ...base.reader import Progress, Source
from .layout import named_id

VERSION = 2
SIDE_FILES = ()


def discover(
    harness: str, root: Path, problems: list[str], only: Collection[str] | None = None
) -> Iterator[Source]:
    for path, status in walk(root, lambda name: name.endswith(".jsonl"), problems, only=only):
        yield file_source(harness, named_id(path), path, status)


def read(source: Source, progress: Progress) -> Iterator[Item]:
    from .tree import Tree

    return Tree(source, progress).read()


last_activity = last_logged


def glance(source: Source) -> Iterator[Item]:
    from .tree import Tree

    return Tree(source, Progress()).glance()

"""Reads Codex's rollouts.

A rollout is `rollout-<time>-<id>.jsonl` under `sessions/` or `archived_sessions/`, and may be
compressed with zstd. It has one of three layouts: in the oldest, each line is a bare model item;
the legacy one adds events; and the paginated one reports all finished work as items.

`rollout.py` dispatches each line, `conversation.py` records messages, and `calls.py` and `items.py`
record tool calls. In code mode the model calls its tools from JavaScript, which `scripts.py` reads
with the help of `javascript.py`, `literals.py` and the `script_*.py` modules.
"""

from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from zlib import crc32

from ....core import log
from ....core.model.decoding import as_object, as_text
from ....core.model.event import Item
from ...base.documents import read_whole
from ...base.files import file_source, last_logged, walk
from ...base.reader import Progress, Source
from .. import FOLDERS, ROLLOUT_NAME, named_ids
from .imports import IMPORTS_LIST, imported_sessions

VERSION = 2
SIDE_FILES = ("/session_index.jsonl", f"/{IMPORTS_LIST}")


def discover(
    harness: str, root: Path, problems: list[str], only: Collection[str] | None = None
) -> Iterator[Source]:
    titles, imports = _titles(root), imported_sessions(root)
    for folder in FOLDERS:
        for path, status in walk(root / folder, ROLLOUT_NAME.fullmatch, problems, only=only):
            source = file_source(harness, named_ids(path)[0], path, status)
            if title := titles.get(source.session_id):
                source.title = title
                source.stamp += f" {crc32(title.encode())}"
            if origin := imports.get(source.session_id):
                source.imported_from = origin
                source.stamp += f" from {crc32(origin[1].encode())}"
            yield source


def read(source: Source, progress: Progress) -> Iterator[Item]:
    from .rollout import Rollout

    return Rollout(source, progress).read()


last_activity = last_logged


def glance(source: Source) -> Iterator[Item]:
    """Read only enough of a rollout's start and end to list it."""
    from .rollout import Rollout

    return Rollout(source, Progress()).glance()


def _titles(root: Path) -> dict[str, str | None]:
    """Return the sessions' titles by id, from Codex's index."""
    try:
        return _titles_in(read_whole(root / "session_index.jsonl"))
    except FileNotFoundError:
        return {}
    except OSError as error:
        log.debug("skipped the session index in %s: %s", root, type(error).__name__)
        return {}


@lru_cache(maxsize=1)
def _titles_in(index: bytes) -> dict[str, str | None]:
    lines = index.decode(errors="replace").split("\n")
    return {str(row.get("id")): as_text(row.get("thread_name")) for row in map(as_object, lines)}

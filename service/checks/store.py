"""Checks the store's file."""

import os
from collections.abc import Iterator
from pathlib import Path

from ...core.fs.layout import spool_folder, store_path
from ...store import reading
from .check import Check


def check_store() -> Iterator[Check]:
    path = str(store_path())
    if not os.path.lexists(path):
        yield Check("store", path, "warn", "not created yet", "beacon sync")
        return
    for exposed in _readable_by_others():
        yield Check("store", str(exposed), "fail", "others can read it", "beacon doctor --fix")
    with reading() as database:
        yield Check(
            "store", path, "ok", f"{database.value('SELECT count(*) FROM events'):,} events"
        )


def _readable_by_others() -> list[Path]:
    paths = (store_path(), Path(spool_folder()))
    return [path for path in paths if path.exists() and path.stat().st_mode & 0o077]


def make_private() -> list[str]:
    exposed = _readable_by_others()
    for path in exposed:
        path.chmod(path.stat().st_mode & 0o700)
    return [f"made {path} owner-only" for path in exposed]

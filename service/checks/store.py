"""Checks the store's file."""

import os
from collections.abc import Iterator
from pathlib import Path

from ...core.fs.layout import spool_folder, store_path
from ...store import reading
from ...store.connection import check_blocks
from ...store.damage import DamagedStore, how_to_restore
from ...store.old_copies import old_copies
from ...store.redaction_progress import lacks_new_patterns
from .check import Check


def check_store() -> Iterator[Check]:
    path = str(store_path())
    if not os.path.lexists(path):
        yield Check("store", path, "warn", "not created yet", "beacon sync")
        return
    for exposed in _readable_by_others():
        yield Check("store", str(exposed), "fail", "others can read it", "beacon doctor --fix")
    try:
        with reading() as database:
            check_blocks(database)
            events = database.value("SELECT count(*) FROM events")
            is_behind = lacks_new_patterns(database)
    except DamagedStore as error:
        advice = how_to_restore()
        yield Check("store", path, "fail", str(error).removesuffix(f" {advice}"), advice)
        return
    yield Check("store", path, "ok", f"{events:,} events, and every table reads back")
    for old in old_copies():
        message = f"this old copy of the store is {old.describe()}"
        if old.kept_because:
            yield Check(
                "old copy", old.path, "warn", message, "Take what you need, then delete it."
            )
        else:
            yield Check("old copy", old.path, "ok", message)
    if is_behind:
        message = (
            "the store has text from a Beacon that knew fewer secrets. `beacon redact` would apply "
            "the new patterns to what is stored"
        )
        yield Check("redaction", path, "warn", message, "beacon redact")


def _readable_by_others() -> list[Path]:
    paths = (store_path(), Path(spool_folder()))
    return [path for path in paths if path.exists() and path.stat().st_mode & 0o077]


def make_private() -> list[str]:
    exposed = _readable_by_others()
    for path in exposed:
        path.chmod(path.stat().st_mode & 0o700)
    return [f"made {path} owner-only" for path in exposed]

"""Writes a brief to a file that only its owner can read. It never overwrites another file."""

import os
import re
from datetime import datetime, timedelta
from pathlib import Path

from ...core.errors import BeaconError
from ...core.fs.files import cannot_write, private_folder
from ...core.fs.layout import briefs_folder
from ...core.model.times import now
from ...sync.catalog import Entry
from ..brief.document import Brief
from ..git import exclude_from_git, worktree_root


def save(brief: Brief, session: Entry, folder: Path | None = None) -> Path:
    """Write the brief in `folder`, or else in Beacon's folder, and return its path."""
    time = now()
    private_folder(path_for(session, folder, time).parent)
    while not _create(path := path_for(session, folder, time), brief):
        time += timedelta(milliseconds=1)
    return path


def save_in_project(brief: Brief, directory: str | None, name: str) -> Path:
    """Write the brief in the project's root, make git ignore it, and return its path."""
    path = path_in_project(brief, directory, name)
    save_at(path, brief, hide_as=name)
    return path


def path_for(session: Entry, folder: Path | None, time: datetime | None = None) -> Path:
    """Return the path that a brief of this session would get, without writing anything."""
    return (folder or briefs_folder()).absolute() / _file_name(session, time or now())


def path_in_project(brief: Brief, directory: str | None, name: str) -> Path:
    """Return the brief's path in the project's root. Its id replaces `{id}` in `name`."""
    if not directory or not os.path.isdir(directory):
        raise BeaconError(
            f"the session's directory ({directory or 'unknown'}) does not exist, so there is no "
            "project to write into. Drop --in-project."
        )
    return worktree_root(Path(directory)) / name.replace("{id}", brief.id)


def save_at(path: Path, brief: Brief, hide_as: str | None = None) -> None:
    """Write the brief to `path`.

    With `hide_as`, make git ignore every file in that folder whose name has that pattern.
    """
    if hide_as:
        literal_parts = (re.sub(r"([*?\[\\ ])", r"\\\1", part) for part in hide_as.split("{id}"))
        exclude_from_git(path.parent, "/" + ("[0-9a-f]" * len(brief.id)).join(literal_parts))
    private_folder(path.parent)
    if not _create(path, brief):
        raise BeaconError(f"{path} exists already. Move it, or put {{id}} in [handoff] file_name.")


def _file_name(session: Entry, time: datetime) -> str:
    harness, session_id = (
        re.sub(r"[^A-Za-z0-9._-]", "_", name).strip(".")[:64] or "session"
        for name in (session.harness, session.id)
    )
    return f"{harness}-{session_id}-{time:%Y%m%dT%H%M%S}.{time.microsecond // 1000:03d}Z.md"


def _create(path: Path, brief: Brief) -> bool:
    """Create the file and return True, or return False if the name is taken."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        return False
    except OSError as error:
        raise cannot_write(path, error) from error
    try:
        with open(descriptor, "wb") as file:
            file.write(brief.text.encode())
    except OSError as error:
        path.unlink()
        raise cannot_write(path, error) from error
    return True

"""Finds the folder of notes that belongs to a directory or to a project's name."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ...core.errors import BeaconError
from ...core.fs.layout import notes_folder
from ...core.fs.state import RecordFile, load_state
from ...core.fs.textfile import read_text
from ...core.model.ids import fingerprint
from ..git import project_root

_NAME = re.compile(r"\w[\w .+@-]{0,79}")


class ProjectFile(RecordFile, kw_only=True):
    """The content of `project.json`, which says which directory the notes belong to."""

    version: int = 1
    root: str | None = None


class Project(NamedTuple):
    """A folder of notes, and the root of the directory that they are about."""

    name: str
    root: str | None

    @property
    def folder(self) -> Path:
        return notes_folder() / self.name

    def latest(self) -> Path | None:
        """Return the note that `LATEST` points to, or None if there is none."""
        if not os.path.exists(pointer := self.folder / "LATEST"):
            return None
        name = read_text(pointer).strip()
        return note if (note := self.folder / os.path.basename(name)).is_file() else None

    def newest(self) -> Path:
        """Return the note that `LATEST` points to, or raise if there is none."""
        if not (path := self.latest()):
            raise BeaconError(
                f'"{self.name}" has no handoff yet. `beacon handoff save` keeps one, and '
                "`beacon handoff projects` lists the projects that have one."
            )
        return path


def checked_name(name: str, what: str) -> str:
    """Return the name if it is safe in a path. Otherwise raise, and call it a `what`."""
    if not _NAME.fullmatch(name):
        raise BeaconError(
            f'"{name}" cannot be a {what}. Start with a letter or digit, use no slash, and keep '
            "to 80 characters."
        )
    return name


def project_named(name: str) -> Project:
    return Project(name, load_state(notes_folder() / name / "project.json", ProjectFile).root)


def find_project(name: str | None, directory: str | None = None) -> Project:
    """Return the named project, or else that of the git root above `directory`.

    Two roots never share a project, even if their folders have the same name.
    """
    if name is not None:
        return project_named(checked_name(name, "project's name"))
    root = project_root(Path(os.path.realpath(directory or ".")))
    plain = re.sub(r"[^\w.+@-]+", "-", root.name).strip(".+@-")[:64] or "project"
    is_free = project_named(plain).root in (None, str(root))
    return Project(plain if is_free else f"{plain}-{fingerprint(str(root))[:6]}", str(root))


def all_projects() -> list[Project]:
    return [project_named(path.parent.name) for path in sorted(notes_folder().glob("*/LATEST"))]

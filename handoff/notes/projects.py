"""Finds the folder of notes that belongs to a directory or to a project's name."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core import log
from ...core.errors import BeaconError
from ...core.fs.layout import notes_folder
from ...core.fs.state import RecordFile, load_state
from ...core.fs.textfile import read_text
from ...core.model.ids import fingerprint
from ...core.projects.checkouts import find_checkout, project_of
from ...sync.project_finder import ProjectFinder

_NAME = re.compile(r"\w[\w .+@-]{0,79}")


class ProjectFile(RecordFile, kw_only=True):
    """The content of `project.json`, which says which project the notes belong to."""

    version: int = 1
    root: str | None = None
    project: str | None = None
    """The project's name in `sessions`, which outlasts the root. Older files lack it."""


class Project(NamedTuple):
    """A folder of notes, and the root of the directory that they are about."""

    name: str
    root: str | None
    project: str | None = None
    others: tuple["Project", ...] = ()
    """The project's older folders of notes, which were saved for its other worktrees."""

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
    saved = load_state(notes_folder() / name / "project.json", ProjectFile)
    return Project(name, saved.root, saved.project)


def find_project(name: str | None, directory: str | None = None) -> Project:
    """Return the named project, or else the one that `directory` is in.

    If that has several folders of notes, the one with the newest note is used. Two projects never
    share a folder, even if their roots have the same name.
    """
    if name is not None:
        return project_named(checked_name(name, "project's name"))
    directory = os.path.realpath(directory or ".")
    checkout, project = find_checkout(directory), project_of(directory)
    root = checkout.root if checkout else directory
    if found := sorted(_saved_for(root, project), key=_last_saved, reverse=True):
        return Project(found[0].name, root, project, tuple(found[1:]))
    plain = re.sub(r"[^\w.+@-]+", "-", Path(root).name).strip(".+@-")[:64] or "project"
    is_free = project_named(plain).root in (None, root)
    return Project(plain if is_free else f"{plain}-{fingerprint(root)[:6]}", root, project)


def _saved_for(root: str, project: str | None) -> Iterator[Project]:
    """Yield the folders of notes that are about this project."""
    finder = ProjectFinder()
    for pointer in notes_folder().glob("*/LATEST"):
        try:
            saved = project_named(pointer.parent.name)
        except BeaconError as error:
            # Another project's file is no reason to fail. This one's is read again by its name.
            log.failure(f"skipped the notes in {pointer.parent}", error)
            continue
        if saved.project:
            if saved.project == project or saved.root == root:
                yield saved
        elif saved.root and finder.project_of_folder(saved.root) == project:
            yield saved


def _last_saved(project: Project) -> tuple[int, str]:
    """Return a sort key. Only a save or a removal writes `LATEST`, whereas notes may be edited."""
    try:
        return (project.folder / "LATEST").stat().st_mtime_ns, project.name
    except OSError:
        return 0, project.name


def all_projects() -> list[Project]:
    return [project_named(path.parent.name) for path in sorted(notes_folder().glob("*/LATEST"))]

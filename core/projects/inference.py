"""Chooses a project from what all the sessions say about their folders. This reads no file.

The answers depend only on the set of places, and not on the order in which they were found.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from .remotes import have_one_name, project_of_remote
from .usual_folders import enclosing_folders, usual_worktree

_MAX_PATH = 4096


class Place(NamedTuple):
    """What is known at first hand about where a session began."""

    directory: str | None
    root: str | None = None
    """The repository's main worktree, if it was found on disk."""
    remote: str | None = None
    """The remote that was on disk, or else the one that the transcript recorded."""


class Project(NamedTuple):
    name: str | None
    repository: str | None


class Inference:
    """The repositories that some places are in. Each place comes with its number of sessions."""

    def __init__(self, places: Mapping[Place, int]) -> None:
        self._root_of: dict[str, str] = {}
        self._remotes: dict[str, Counter[str]] = defaultdict(Counter)
        self._roots_named: dict[str, set[str]] = defaultdict(set)
        for place in sorted(places, key=lambda place: (bool(place.root), place.root or "")):
            folder = _folder(place)
            if root := place.root or (place.remote and folder and _guessed_root(folder)):
                self._root_of |= {folder or root: root, root: root}
                if place.remote:
                    self._remotes[root][place.remote] += places[place]
            elif folder and (usual := usual_worktree(folder)) and usual.root:
                self._root_of.setdefault(usual.root, usual.root)
        for root in {*self._root_of.values(), *filter(None, map(_folder, places))}:
            if self._root_of.get(root, root) == root and not usual_worktree(root):
                self._roots_named[posixpath.basename(root)].add(root)

    def project_of(self, place: Place) -> Project:
        folder = _folder(place)
        root = place.root or (folder and self._root_above(folder))
        project = self._project_at(root, place.remote)
        if not (place.root or project.repository) and root and (usual := usual_worktree(root)):
            # The path gives only a name, which is enough if no other project has that name.
            named = {self._project_at(each) for each in self._roots_named.get(usual.name or "", ())}
            if len({each.name for each in named}) == 1:
                return min(named, key=lambda each: each.repository or "")
            # Some tools keep all of a repository's worktrees in one folder that has its name.
            if posixpath.basename(parent := posixpath.dirname(root)) == usual.name:
                return Project(parent, None)
        return project

    def _root_above(self, folder: str) -> str:
        known = (self._root_of[each] for each in enclosing_folders(folder) if each in self._root_of)
        return next(known, None) or _guessed_root(folder)

    def _project_at(self, root: str | None, own: str | None = None) -> Project:
        """Name the project by the folder's commonest remote, unless `own` is another repository."""
        remote = self._commonest_remote(root, own) or own
        if not remote:
            return Project(root, None)
        # A folder that was cloned may have been given a remote of its own since.
        return Project(project_of_remote(self._commonest_remote(remote) or remote), own or remote)

    def _commonest_remote(self, root: str | None, like: str | None = None) -> str | None:
        counts = self._remotes.get(root or "", Counter[str]())
        fitting = (remote for remote in counts if not like or have_one_name(remote, like))
        return max(fitting, key=lambda remote: (counts[remote], remote), default=None)


def _folder(place: Place) -> str | None:
    return (place.directory[:_MAX_PATH].rstrip("/") or "/") if place.directory else None


def _guessed_root(folder: str) -> str:
    usual = usual_worktree(folder)
    return (usual.root or usual.path) if usual else folder

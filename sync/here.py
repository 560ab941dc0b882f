"""Decide how near a session is to the folder in which a command runs."""

import os
from functools import cache, cached_property

from ..core.errors import BeaconError, reason
from ..core.fs.folders import is_within, spellings
from ..core.model.event import REDACTED, Session
from ..core.projects.checkouts import find_checkout, worktree_of
from .project_finder import ProjectFinder


class Here:
    """A folder, with its worktree and its project. The default is the current folder."""

    def __init__(self, finder: ProjectFinder, folder: str | None = None) -> None:
        try:
            self.folder = os.path.abspath(folder or os.getcwd())
        except OSError as error:
            raise BeaconError(
                f"cannot find the current folder: {reason(error)}. Change to one that exists."
            ) from error
        self._finder = finder
        self._worktree_of = cache(worktree_of)
        self._spellings = spellings(self.folder)
        self.worktree = worktree_of(self.folder)
        self.project = finder.project_of_folder(self.folder)
        self.is_in_repository = find_checkout(self.folder) is not None

    def shares_worktree(self, session: Session) -> bool:
        return self._worktree_of(session.directory) == self.worktree

    def shares_project(self, session: Session) -> bool:
        project = session.project or self._finder.project_of(session)
        if project == self.project or self.shares_worktree(session):
            return True
        # The other names need the store, and matter only if the disk cannot answer.
        is_on_disk = session.directory and os.path.isdir(session.directory)
        is_certain = is_on_disk and not session.project and REDACTED not in (project or "")
        return not is_certain and project in self.stored_names

    def holds(self, session: Session) -> bool:
        """Return whether the session is in this project, or began in the folder or below it."""
        return is_within(session.directory, self._spellings) or self.shares_project(session)

    @cached_property
    def stored_names(self) -> set[str]:
        return self._finder.stored_names(self.folder)

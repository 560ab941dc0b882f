"""Recognises by its path alone a home folder, or a worktree where agents and people keep them."""

import os
import re
from typing import NamedTuple

_SHARED = re.compile(r"/root|/(?:home|Users)(?:/[^/]+)?|(?:/private)?(?:/var)?/tmp|/|")
_NAME = r"(?P<name>[^/]+)"
_LAYOUTS = (
    rf".*?/\.codex/worktrees/[^/]+/{_NAME}",
    rf".*?/(?:\.cursor/worktrees|conductor/workspaces)/{_NAME}/[^/]+",
    r"(?P<root>.*?)/(?:\.[\w-]+/worktrees|\.worktrees)/[^/]+",
    r"(?P<root>.*?[^/])[.-](?:worktrees|wt)/[^/]+",
    rf".*?/(?:worktrees|wt)/{_NAME}/[^/]+",
)


class UsualWorktree(NamedTuple):
    """A worktree whose path gives either the main worktree's path, or only that folder's name."""

    path: str
    root: str | None
    name: str | None


def usual_worktree(directory: str) -> UsualWorktree | None:
    """Return the worktree that holds `directory`, if its path follows one of the usual layouts."""
    for layout in _LAYOUTS:
        if found := re.match(layout, directory):
            root = found.groupdict().get("root")
            if root is None or not is_shared(root):
                return UsualWorktree(found[0], root, found.groupdict().get("name"))
    return None


def is_shared(folder: str) -> bool:
    """Return whether the folder holds unrelated things, as a home does.

    A repository there, such as one of dotfiles, says nothing about the folders below it.
    """
    return bool(_SHARED.fullmatch(folder)) or folder == os.path.expanduser("~").rstrip("/")


def enclosing_folders(directory: str) -> list[str]:
    """Return the directory and the folders above it, nearest first, up to a shared one."""
    folders = [directory]
    while not is_shared(parent := folders[-1].rpartition("/")[0]):
        folders.append(parent)
    return folders

"""Finds the repository that holds a folder, from the files on disk."""

import os
from typing import NamedTuple

from .git_files import follow_pointer, read_config, remote_in
from .remotes import have_one_name, normalized_remote, project_of_remote
from .usual_folders import enclosing_folders, usual_worktree

_MAX_PATH = 4096
_MAX_LOCAL_CLONES = 5


class Checkout(NamedTuple):
    """One worktree of a repository. Its paths have their links resolved."""

    worktree: str
    root: str
    """The main worktree, or the repository's own folder if it is bare."""
    remote: str | None

    @property
    def project(self) -> str:
        return project_of_remote(self.remote) if self.remote else self.root


def find_checkout(directory: str | None) -> Checkout | None:
    """Return the worktree that holds the directory, or that held it before it was deleted."""
    if not (directory := real_folder(directory)):
        return None
    home = os.path.realpath(os.path.expanduser("~"))
    for folder in enclosing_folders(directory):
        if folder == home != directory:
            break
        if checkout := _checkout_at(folder, _MAX_LOCAL_CLONES):
            return checkout
    usual = usual_worktree(directory)
    if usual and usual.root and not os.path.exists(usual.path):
        checkout = _checkout_at(usual.root, _MAX_LOCAL_CLONES)
        return checkout and checkout._replace(worktree=usual.path)
    return None


def remote_of(directory: str | None, checkout: Checkout | None, recorded: str | None) -> str | None:
    """Choose between the remote that is on disk and the one that a transcript recorded.

    A folder that is gone may have been a repository of its own, inside the one that was found.
    """
    if not (directory and checkout and checkout.remote):
        return recorded
    is_another = recorded and not have_one_name(recorded, checkout.remote)
    return recorded if is_another and not os.path.exists(directory) else checkout.remote


def project_of(directory: str | None) -> str | None:
    """Return the folder's project, as far as the disk tells."""
    checkout = find_checkout(directory)
    return checkout.project if checkout else real_folder(directory)


def worktree_of(directory: str | None) -> str | None:
    """Return the top of the worktree that holds the directory, or else that folder itself."""
    if not (directory := real_folder(directory)):
        return None
    checkout, usual = find_checkout(directory), usual_worktree(directory)
    if usual and not os.path.exists(usual.path):
        return usual.path
    return checkout.worktree if checkout else directory


def is_same_project(saved: str, project: str) -> bool:
    """Return whether a name that a file holds means `project`. It may be a worktree's path."""
    return project in (saved, project_of(saved))


def real_folder(directory: str | None) -> str | None:
    """Resolve the links in an absolute path. Return None for text that can be no such path."""
    if not directory or directory[0] != "/" or "\0" in directory or len(directory) > _MAX_PATH:
        return None
    try:
        return os.path.realpath(directory)
    except (OSError, ValueError):
        return None


def _checkout_at(folder: str, clones_left: int) -> Checkout | None:
    if not (git_folder := _git_folder(folder)):
        return None
    common = follow_pointer(f"{git_folder}/commondir") or git_folder
    if os.path.basename(os.path.dirname(common)) == "worktrees" and not os.path.exists(common):
        # Git has pruned this worktree's record, which was in `worktrees/` in the common folder.
        common = os.path.dirname(os.path.dirname(common))
    config = read_config(common)
    root = _main_worktree(common, config)
    return Checkout(folder, root, _remote(remote_in(config), root, clones_left))


def _git_folder(folder: str) -> str | None:
    dot_git = os.path.join(folder, ".git")
    if os.path.exists(dot_git):
        return follow_pointer(dot_git, "gitdir: ") or os.path.realpath(dot_git)
    is_bare = all(os.path.exists(f"{folder}/{name}") for name in ("HEAD", "objects", "refs"))
    return folder if is_bare else None


def _main_worktree(common: str, config: dict[str, str]) -> str:
    if worktree := config.get("core.worktree"):  # A submodule has this setting.
        return os.path.realpath(os.path.join(common, worktree))
    parent, name = os.path.split(common)
    return parent if name == ".git" or _git_folder(parent) == common else common


def _remote(url: str | None, root: str, clones_left: int) -> str | None:
    """Normalize a remote. A clone of a folder on this machine takes that repository's remote."""
    if not url or (":" in url.partition("/")[0] and not url.startswith("file://")):
        return normalized_remote(url)
    path = real_folder(os.path.join(root, os.path.expanduser(url.removeprefix("file://"))))
    if path and clones_left:
        # Git tries the path with this ending too.
        source = _checkout_at(path, clones_left - 1) or _checkout_at(f"{path}.git", clones_left - 1)
        if source:
            return source.remote or source.root
    return normalized_remote(path)

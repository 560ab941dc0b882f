"""Inspects a git repository without running any program that the repository configures."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from ..core.errors import BeaconError
from ..core.fs.files import cannot_write

_TIMEOUT_SECONDS = 5
_NO_PROGRAMS = {"core.fsmonitor": "false", "core.hooksPath": os.devnull}


class GitStatus(NamedTuple):
    branch: str
    uncommitted: list[str]


def worktree_root(directory: Path) -> Path:
    """Return the top of the git worktree that holds `directory`, or else that folder itself.

    This is the worktree that git would use there, even if it is a home folder's dotfiles.
    """
    folders = (directory, *directory.parents)
    return next((folder for folder in folders if os.path.exists(folder / ".git")), directory)


def status_of(directory: Path) -> GitStatus | None:
    """Return the branch and the uncommitted paths.

    Return None outside a repository, and if git is missing, is slow or refuses.
    """
    if (blanks := filters_off(directory)) is None:
        return None
    options = ("--porcelain=v2", "--branch", "-z", "--no-renames", "--ignore-submodules=all")
    if (report := _git(directory, blanks, "status", *options)) is None:
        return None
    lines = list(filter(None, report.split("\0")))
    branch = next(line.split(" ", 2)[2] for line in lines if line.startswith("# branch.head "))
    fields_before_path = {"1": 8, "u": 10, "?": 1}
    paths = [
        line.split(" ", fields_before_path[line[0]])[-1]
        for line in lines
        if line[0] in fields_before_path
    ]
    return GitStatus(branch, paths)


def filters_off(directory: Path) -> dict[str, str] | None:
    """Return the settings that turn every filter off, or None if that cannot be done.

    To compare a file, git passes it through the filter that the repository names for it.
    """
    listed = _git(directory, {}, "config", "--null", "--name-only", "--list")
    if listed is None:
        return None
    filters = {name.rpartition(".")[0] for name in listed.split("\0") if name.startswith("filter.")}
    if any("=" in name for name in filters):
        return None  # `-c` cannot name such a filter.
    return {f"{name}.{key}": "" for name in filters for key in ("clean", "process", "required")}


def exclude_from_git(root: Path, pattern: str) -> None:
    """Add the pattern to `.git/info/exclude`, which is not itself committed."""
    dot_git = root / ".git"
    if dot_git.is_dir():
        exclude = dot_git / "info" / "exclude"
    elif not dot_git.exists():
        return
    elif shared := _git(root, {}, "rev-parse", "--git-path", "info/exclude"):
        exclude = root / shared.removesuffix("\n")
    else:
        raise BeaconError(
            f"git cannot read {dot_git}, so a brief there could be committed. Drop --in-project."
        )
    try:
        exclude.parent.mkdir(exist_ok=True)
        lines = exclude.read_bytes() if exclude.exists() else b""
        if pattern.encode() not in lines.splitlines():
            with exclude.open("ab") as file:
                file.write(
                    (b"" if lines.endswith(b"\n") or not lines else b"\n") + f"{pattern}\n".encode()
                )
    except OSError as error:
        raise cannot_write(exclude, error) from error


def run_git(
    directory: Path, settings: dict[str, str], *arguments: str, timeout: float
) -> subprocess.CompletedProcess[bytes]:
    """Run git with these settings overridden, and with no hook, monitor or fetch."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    # No protocol is allowed, so a partial clone cannot start a program to fetch what it lacks.
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    overrides = _NO_PROGRAMS | settings
    options = [word for key, value in overrides.items() for word in ("-c", f"{key}={value}")]
    return subprocess.run(
        # With "." in PATH, `cwd` would run a `git` that lies in the repository, so `-C` is used.
        ["git", "-C", directory, *options, *arguments],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=timeout,
    )


def _git(directory: Path, settings: dict[str, str], *arguments: str) -> str | None:
    """Return git's output, or None if it fails."""
    try:
        done = run_git(directory, settings, *arguments, timeout=_TIMEOUT_SECONDS)
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return None if done.returncode else os.fsdecode(done.stdout)

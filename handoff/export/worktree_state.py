"""Describes how the working tree has changed since the session ended."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...core.model.text import printable
from ...core.projects.checkouts import worktree_of
from ...ingest.redaction import Redactor
from ..brief.history import History
from ..brief.markdown import code
from ..brief.work import changed_files, relative
from ..git import status_of

_MAX_LISTED = 5
_SLACK_SECONDS = 5


def project_folder(history: History) -> str | None:
    """Return the top of the session's worktree, or its directory if that is not on this machine."""
    directory = history.session.directory
    if not directory or not os.path.isdir(directory):
        return directory
    # The worktree's path has its links resolved, and the session's paths may not.
    top = worktree_of(directory)
    return top if top and Path(directory).is_relative_to(top) else directory


def describe_worktree(history: History, root: str | None) -> list[str]:
    """Return sentences for the brief about the branch and the files as they are now."""
    directory = history.session.directory
    if not directory:
        return ["The session's directory is not on record. Ask the user where the work is."]
    if history.host and not os.path.isdir(directory):
        return ["The session's directory is on another machine. Check that its changes are here."]
    if not os.path.isdir(directory):
        return ["The session's directory no longer exists. Ask the user where the work is now."]
    return _describe_repository(history, Path(directory)) + _describe_changed_files(history, root)


def _describe_repository(history: History, directory: Path) -> list[str]:
    status = status_of(directory)
    if not status:
        return ["The directory is not in a git repository that could be read."]
    redact = Redactor.configured().redact
    now, *uncommitted = (redact(printable(name)) for name in (status.branch, *status.uncommitted))
    then = next((event.branch for event in reversed(history.events) if event.branch), None)
    branch = f"The branch is now {code(now, 100)}"
    if then:
        is_same = then == now or (then, now) == ("HEAD", "(detached)")
        branch += ", as it was." if is_same else f"; the session was on {code(then, 100)}."
    changes = _list_paths("Uncommitted now", uncommitted) or ["The working tree is clean."]
    return [branch if then else f"{branch}.", *changes]


def _describe_changed_files(history: History, root: str | None) -> list[str]:
    """Say which of the files that the session changed are missing, or have changed again."""
    missing: list[str] = []
    changed_since: list[str] = []
    updated_at = history.updated_at
    ended = updated_at.timestamp() + _SLACK_SECONDS if updated_at else 0
    for file in changed_files(history.events):
        try:
            if os.stat(os.path.expanduser(file.path)).st_mtime > ended:
                changed_since.append(relative(file.path, root))
        except (OSError, ValueError):
            if file.operations[-1] != "delete":
                missing.append(relative(file.path, root))
    return [
        *_list_paths("Changed by the session and missing now", missing),
        *_list_paths("Changed by the session and again since", changed_since),
    ]


def _list_paths(label: str, paths: Sequence[str]) -> list[str]:
    """Return one sentence that lists the last few paths, or nothing if there are none."""
    names = ", ".join(code(path, 100) for path in paths[-_MAX_LISTED:])
    more = f" and {len(paths) - _MAX_LISTED} more" if len(paths) > _MAX_LISTED else ""
    return [f"{label}: {names}{more}."] if paths else []

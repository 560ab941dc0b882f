"""Collects the stored edits and commands that may have led to a change."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from ...core.fs.folders import is_within
from ...core.projects.checkouts import Checkout, find_checkout
from ...core.projects.remotes import have_one_name
from ...runtimes.registry import RUNTIMES
from ...store import Database
from ...store.database import Row
from ...store.queries import edits as stored
from .edits import Edit, edit_in, edits_in_command
from .patches import FilePatch, is_distinctive
from .repository import Commit

_RECENT = timedelta(days=14)
# A command's result is recorded a little after the commit that it made.
_SLACK = timedelta(minutes=2)
# Where a transcript has no times, its events have the time at which the file was last written.
_UNTIMED = {runtime.harness for runtime in RUNTIMES if not runtime.has_times}
_UNTIMED_SLACK = timedelta(days=1)
_MAX_SOUGHT_FILES, _TOP_LINES, _SOUGHT_CHARACTERS = 50, 20, 60


@dataclass
class Setting:
    """The checkout that has a change, and the times of the change's commit."""

    root: Path
    authored_at: datetime
    committed_at: datetime

    @property
    def since(self) -> datetime:
        return min(self.authored_at, self.committed_at) - _RECENT

    @property
    def until(self) -> datetime:
        return max(self.authored_at, self.committed_at) + _SLACK

    @cached_property
    def _checkout(self) -> Checkout:
        return find_checkout(str(self.root)) or Checkout(str(self.root), str(self.root), None)

    def is_here(self, edit: Edit) -> bool:
        """Return whether the edit is known to have been made in this project."""
        checkout = self._checkout
        folders = [checkout.worktree, checkout.root]
        return edit.row["project"] == checkout.project or is_within(edit.path, folders)

    def is_elsewhere(self, edit: Edit) -> bool:
        """Return whether the edit's repository has another name. It may have been renamed since."""
        theirs, ours = edit.row["repository"], self._checkout.remote
        if not (theirs and ours) or ours.startswith("/") or self.is_here(edit):
            return False
        return not have_one_name(theirs, ours)


def edits_for(
    database: Database, patches: Sequence[FilePatch], setting: Setting
) -> dict[FilePatch, list[Edit]]:
    """Return the earlier edits of each file, under its present name or a former one."""
    names = {_name(path) for patch in patches for path in _paths(patch)}
    by_name = _edits_by_name(database, names, setting)
    for row in stored.here_documents(database, setting.since, setting.until):
        for edit in edits_in_command(row):
            by_name[_name(edit.path)].append(edit)
    found = {patch: list(_edits_of(patch, by_name)) for patch in patches}
    unexplained = [
        patch
        for patch, edits in found.items()
        if patch.old_path is None
        and not patch.is_generated
        and not any(_is_most_of(edit, patch) for edit in edits)
    ]
    renamed = list(_former_paths(database, unexplained, setting))
    by_name = _edits_by_name(database, {_name(path) for _, path in renamed}, setting)
    for patch, path in renamed:
        found[patch] += [edit for edit in by_name[_name(path)] if edit.path == path]
    return found


def command_that_made(database: Database, commit: Commit, setting: Setting) -> Row | None:
    """Return the `git commit` that printed the hash, or that ran with this subject at its time."""
    printed = re.compile(rf"^\[[^\n]* ({commit.hash[:7]}[0-9a-f]*)\] ", re.MULTILINE)
    subject = commit.subject.strip()
    whole_subject = re.compile(rf"""(?:^|["']|\] ){re.escape(subject)}(?:$|["'])""", re.MULTILINE)
    for row in stored.commit_commands(database, setting.since, setting.until):
        if any(map(commit.hash.startswith, printed.findall(row["output"]))):
            return row
        # A rebase changes the hash, and keeps the subject and the author's date.
        is_then = timedelta(0) <= row["timestamp"] - commit.authored_at <= _SLACK
        has_run = is_then and not row["failed"] and len(subject.split()) > 1
        if has_run and whole_subject.search(f"{row['command']}\n{row['output']}"):
            return row
    return None


def _edits_by_name(database: Database, names: set[str], setting: Setting) -> dict[str, list[Edit]]:
    found: dict[str, list[Edit]] = defaultdict(list)
    until = setting.until
    for row in stored.edits_of_files(database, names, until + _UNTIMED_SLACK) if names else []:
        if row["timestamp"] <= until or row["harness"] in _UNTIMED:
            edit = edit_in(row)
            found[_name(edit.path)].append(edit)
    return found


def _edits_of(patch: FilePatch, by_name: dict[str, list[Edit]]) -> Iterator[Edit]:
    paths = _paths(patch)
    for name in {_name(path) for path in paths}:
        moved = {edit.path for edit in by_name[name] if _is_most_of(edit, patch)}
        for edit in by_name[name]:
            # A command names a file from whatever folder it is in.
            is_relative = any(path.endswith(f"/{posixpath.normpath(edit.path)}") for path in paths)
            if is_relative or edit.path in moved or any(map(edit.is_at, paths)):
                yield edit


def _former_paths(
    database: Database, new_files: Sequence[FilePatch], setting: Setting
) -> Iterator[tuple[FilePatch, str]]:
    """Yield the paths at which a session wrote these files before somebody renamed them."""
    new_files = new_files[:_MAX_SOUGHT_FILES]
    texts: set[str] = set()
    for patch in new_files:
        top = [patch.hunks[0].added[at].strip() for at in list(patch.added)[:_TOP_LINES]]
        texts |= {line[:_SOUGHT_CHARACTERS] for line in sorted(top, key=len)[-3:]}
    edits = map(edit_in, stored.edits_with_words(database, texts, setting.since, setting.until))
    # A file of another project, or one that is still there, was copied and not renamed.
    ours = [edit for edit in edits if setting.is_here(edit) and not os.path.exists(edit.path)]
    for patch in new_files:
        for path in sorted({edit.path for edit in ours if _is_most_of(edit, patch)}):
            yield patch, path


def _is_most_of(edit: Edit, patch: FilePatch) -> bool:
    """Return whether the edit and a new file are nearly the same text."""
    if patch.old_path is not None:
        return False
    written, lines = set(filter(is_distinctive, edit.added)), set(patch.added.values())
    size = len(written) if edit.is_cut else max(len(written), len(lines))
    return len(written & lines) >= max(3, 0.6 * size)


def _paths(patch: FilePatch) -> set[str]:
    # The store holds only valid UTF-8.
    paths = {patch.path, patch.old_path or patch.path}
    return {path.encode(errors="replace").decode() for path in paths}


def _name(path: str) -> str:
    return posixpath.basename(path)

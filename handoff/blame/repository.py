"""Reads commits, patches and the origins of lines from a git repository."""

import os
import re
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from ...core.errors import BeaconError, reason
from ..git import filters_off, run_git
from .patches import FilePatch, parse_patch, unquoted

_TIMEOUT_SECONDS = 120
_MAX_FILES_ONE_BY_ONE = 200
_SETTINGS = {"core.quotePath": "true"}
# A patch holds each changed file whole, which shows the lines that the file already had.
_PATCH = (
    *("--unified=1000000", "--find-renames", "--ignore-all-space", "--ignore-submodules"),
    *("--no-ext-diff", "--no-textconv"),
)
_LAST_SECOND = int(datetime(9000, 1, 1, tzinfo=UTC).timestamp())


class Commit(NamedTuple):
    hash: str
    parents: list[str]
    authored_at: datetime
    committed_at: datetime
    subject: str


class Origin(NamedTuple):
    """The place where a line first appeared. `commit` is None if it is not committed yet."""

    commit: str | None
    path: str
    old_path: str
    """The path of the file before that commit."""
    number: int


class Repository:
    """The repository that holds a folder. Its `root` is the git folder if it has no worktree."""

    def __init__(self, folder: Path) -> None:
        self.root = folder
        found = self._run("rev-parse", "--absolute-git-dir")
        if found.returncode:
            raise BeaconError(
                f"{folder} is not in a git repository that git can read. Run this inside one. "
                f"git says: {_complaint(found)}"
            )
        top = self._run("rev-parse", "--show-toplevel").stdout or found.stdout
        self.root = Path(os.fsdecode(top.removesuffix(b"\n")))

    def commit(self, name: str) -> Commit | None:
        """Return the commit that a hash, a branch, a tag or any other revision names."""
        # The suffix is added in a second step, since it would change a name such as `:/text`.
        found = self._text_or_none("rev-parse", "--verify", "--end-of-options", name) or ""
        if not re.fullmatch("[0-9a-f]+\n", found):
            return None
        fields = "--format=%H%n%P%n%at%n%ct%n%s"
        peeled = f"{found.strip()}^{{commit}}"
        text = self._text_or_none("rev-list", "-1", "--encoding=UTF-8", fields, peeled, "--")
        if text is None:
            return None
        _, full_hash, parents, authored, committed, subject, *_ = f"{text}\n".split("\n")
        return Commit(full_hash, parents.split(), _time(authored), _time(committed), subject)

    def lacks_parents(self, commit: Commit) -> bool:
        """Return whether a shallow clone ends here, so that the commit seems to add every file."""
        if commit.parents:
            return False
        listed = self._output("rev-parse", "--git-path", "shallow").removesuffix(b"\n")
        shallow = self.root / os.fsdecode(listed)
        return shallow.is_file() and commit.hash.encode() in shallow.read_bytes().split()

    def patches(self, commit: Commit | None, *paths: str) -> list[FilePatch]:
        """Return what the commit, or else the worktree, changed in these files or in all."""
        if commit:
            command = ("diff-tree", "--root", "--no-commit-id", "-c", *_PATCH, commit.hash)
        else:
            command = ("diff-index", *_PATCH, "HEAD")
        output = self._output(*command, "--", *paths, reads_files=not commit)
        return parse_patch(output.decode(errors="replace"))

    def readable_patches(self, commit: Commit) -> list[FilePatch]:
        """Return what the commit changed, without the large files that a partial clone lacks."""
        try:
            return self.patches(commit)
        except BeaconError:
            names = ("--root", "--no-commit-id", "-c", "-r", "-z", "--name-only", commit.hash)
            paths = os.fsdecode(self._output("diff-tree", *names)).split("\0")[:-1]
            found: list[FilePatch] = []
            for path in paths if len(paths) <= _MAX_FILES_ONE_BY_ONE else []:
                with suppress(BeaconError):
                    found += self.patches(commit, path)
            if not found:
                raise
            return found

    def origin(self, path: str, number: int) -> Origin | None:
        """Follow a line of the worktree back to its commit. Return None for an untracked file."""
        is_in_head = self._text_or_none("ls-tree", "HEAD", "--", path)
        if is_in_head is None or not (is_in_head or self._output("ls-files", "--", path)):
            return None
        options = ("--porcelain", "-w", "-M", "-C", "--no-textconv", "--no-ignore-revs-file")
        output = self._output(
            "blame", *options, f"-L{number},{number}", "--", path, reads_files=True
        )
        first, *rest = output.decode(errors="replace").split("\n")
        commit, old_number = first.split()[:2]
        fields = {name: value for name, _, value in (line.partition(" ") for line in rest)}
        path = unquoted(fields["filename"])
        old_path = unquoted(fields.get("previous", "").partition(" ")[2]) or path
        return Origin(commit if commit.strip("0") else None, path, old_path, int(old_number))

    def _text_or_none(self, *arguments: str) -> str | None:
        done = self._run(*arguments)
        return None if done.returncode else done.stdout.decode(errors="replace")

    def _output(self, *arguments: str, reads_files: bool = False) -> bytes:
        done = self._run(*arguments, reads_files=reads_files)
        if done.returncode:
            raise BeaconError(
                f"git cannot read the history of {self.root}. If this is a partial clone, use a "
                f"full one, since Beacon fetches nothing. git says: {_complaint(done)}"
            )
        return done.stdout

    def _run(
        self, *arguments: str, reads_files: bool = False
    ) -> subprocess.CompletedProcess[bytes]:
        blanks = filters_off(self.root) if reads_files else {}
        if blanks is None:
            raise BeaconError(
                f"{self.root} has a git filter that Beacon cannot turn off, so it will not read "
                "the worktree. Give a commit instead."
            )
        try:
            return run_git(
                self.root,
                _SETTINGS | blanks,
                "--literal-pathspecs",
                *arguments,
                timeout=_TIMEOUT_SECONDS,
            )
        except OSError as error:
            raise BeaconError(
                f"cannot run git: {reason(error)}. Check that it is installed."
            ) from error
        except subprocess.TimeoutExpired:
            raise BeaconError(
                f"git {arguments[0]} did not finish in {_TIMEOUT_SECONDS} seconds in {self.root}. "
                "Try a smaller commit or file."
            ) from None


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = done.stderr.decode(errors="replace").strip().split("\n")
    return next((line for line in lines if line.startswith("fatal: ")), lines[-1]).removeprefix(
        "fatal: "
    )


def _time(seconds: str) -> datetime:
    """Convert git's time to the store's, which is UTC without a zone."""
    within_range = min(int(seconds), _LAST_SECOND) if seconds.isdigit() else 0
    return datetime.fromtimestamp(within_range, UTC).replace(tzinfo=None)

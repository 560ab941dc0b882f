"""Answers which sessions wrote a commit or a line, for `beacon blame` and the MCP tool."""

import os
import re
import stat
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from math import inf
from pathlib import Path
from typing import get_args

import msgspec

from ...core.errors import BeaconError, reason
from ...core.model.event import SessionKey
from ...core.model.times import now, to_store_time
from ...store import Database, reading
from ...store.database import Row
from ...store.queries.edits import prompts_of, subagent_parents
from ..lineage.chains import Chain, chains
from .candidates import Setting, command_that_made, edits_for
from .matching import Credit, Evidence, Matcher, Owner
from .patches import FilePatch, whole_file
from .repository import Commit, Repository

_FILE_AND_LINE = re.compile(r"(.+):([0-9]{1,18})", re.DOTALL)
_MAX_FILE_BYTES = 50_000_000
_SHORT_PROMPT = 30
_BYTES_THAT_GIT_CHECKS = 8000


class Author(msgspec.Struct, kw_only=True):
    """A session that wrote some of the code. `docs/reference/blame.md` describes the fields."""

    harness: str
    session_id: str
    lines: int
    evidence: Evidence
    compared_lines: int
    commit: str | None = None
    made_commit: bool = False
    files: list[str]
    subagents: list[str]
    event_id: str
    timestamp: datetime
    prompt: str | None
    earlier_prompt: str | None
    chain: Chain


class Blame(msgspec.Struct):
    """The sessions, best first. `commit` is None for a line that is not committed yet."""

    commit: Commit | None
    authors: list[Author]


def blame(target: str, folder: str = ".") -> Blame:
    """Return the sessions that wrote a commit or `FILE:LINE`, as seen from the folder."""
    if "\0" in target:
        raise BeaconError("the target holds a NUL character. Give a commit, or FILE:LINE.")
    if place := _FILE_AND_LINE.fullmatch(target):
        return _blame_line(Path(folder, os.path.expanduser(place[1])), int(place[2]))
    repository = Repository(Path(folder).absolute())
    if commit := repository.commit(target):
        return _blame_commit(repository, commit)
    if target and os.path.isfile(Path(folder, target)):
        raise BeaconError(f'"{target}" is a file. Add the number of a line, as in {target}:1.')
    raise BeaconError(
        f'"{target}" does not name one commit in {repository.root}. '
        "Give a hash, a branch or a tag that `git log` shows, or FILE:LINE."
    )


def _blame_commit(repository: Repository, commit: Commit) -> Blame:
    if repository.lacks_parents(commit):
        raise BeaconError(
            f"this shallow clone lacks the parent of {commit.hash[:8]}, so git cannot tell what "
            "the commit changed. Run `git fetch --deepen 1`."
        )
    patches = repository.readable_patches(commit)
    setting = Setting(repository.root, commit.authored_at, commit.committed_at)
    with reading() as database:
        owner = _owner_in(database)
        command = command_that_made(database, commit, setting)
        committer = owner(_session_of(command)) if command else None
        matcher = Matcher(edits_for(database, patches, setting), setting, owner)
        named, total = matcher.of_commit(committer)
        authors = [
            _author(database, owner, own, [credit.edit.row for credit in own], total)
            for own in named
        ]
        if command and not authors:
            authors = [_author(database, owner, [], [command], total)]
    return _with_commit(authors, commit, committer)


def _blame_line(file: Path, number: int) -> Blame:
    repository, commit, patch, number = _change_that_added(file, number)
    if patch is None:
        return Blame(commit, [])
    present = to_store_time(now())
    times = (commit.authored_at, commit.committed_at) if commit else (present, present)
    setting = Setting(repository.root, *times)
    with reading() as database:
        owner = _owner_in(database)
        edits = edits_for(database, [patch], setting)[patch]
    credit = Matcher({patch: edits}, setting, owner).of_line(patch, number)
    cut = [edit for edit in edits if edit.is_cut and edit.time >= setting.since]
    if credit and credit.is_unseen:
        cut = [credit.edit]
    if cut and (credit is None or credit.is_unseen):
        # This import is slow, and few lines need it.
        from .uncut import uncut

        whole = uncut(cut)
        edits = [whole.get(edit, edit) for edit in edits]
        credit = Matcher({patch: edits}, setting, owner).of_line(patch, number)
    if credit is None:
        return Blame(commit, [])
    with reading() as database:
        authors = [_author(database, owner, [credit], [credit.edit.row], 1)]
        if commit is None:
            return Blame(None, authors)
        command = command_that_made(database, commit, setting)
    return _with_commit(authors, commit, owner(_session_of(command)) if command else None)


def _change_that_added(
    file: Path, number: int
) -> tuple[Repository, Commit | None, FilePatch | None, int]:
    """Return the line's repository, its commit, its file's patch and its number in that patch."""
    lines = _lines_of(file)
    if not 1 <= number <= len(lines):
        advice = f"Give a line from 1 to {len(lines)}." if lines else "It is empty."
        raise BeaconError(f"{file} has no line {number}. {advice}")
    file = file.resolve()
    repository = Repository(file.parent)
    if not file.is_relative_to(repository.root):
        raise BeaconError(f"{file} is outside the worktree {repository.root}. Give a file in it.")
    path = file.relative_to(repository.root).as_posix()
    if (origin := repository.origin(path, number)) is None:
        return repository, None, whole_file(path, lines), number
    commit = repository.commit(origin.commit) if origin.commit else None
    patches = repository.patches(commit, origin.path, origin.old_path)
    patch = next((each for each in patches if each.path == origin.path), None)
    return repository, commit, patch, origin.number


def _lines_of(file: Path) -> list[str]:
    """Return the file's lines, numbered as git numbers them."""
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise BeaconError(f"{file} is not a regular file. Give a text file, as FILE:LINE.")
        if status.st_size > _MAX_FILE_BYTES:
            raise BeaconError(f"{file} is larger than {_MAX_FILE_BYTES:,} bytes. Give a commit.")
        content = file.read_bytes()
    except OSError as error:
        raise BeaconError(
            f"cannot read {file}: {reason(error)}. Give its path from the current folder."
        ) from error
    if b"\0" in content[:_BYTES_THAT_GIT_CHECKS]:
        raise BeaconError(f"{file} is a binary file, and has no lines. Give a commit.")
    return content.decode(errors="replace").removesuffix("\n").split("\n") if content else []


def _owner_in(database: Database) -> Owner:
    parents = subagent_parents(database)

    @cache
    def owner(session: SessionKey) -> SessionKey:
        seen = {session}
        while session in parents and parents[session] not in seen:
            session = parents[session]
            seen.add(session)
        return session

    return owner


def _author(
    database: Database, owner: Owner, credits: Sequence[Credit], rows: Sequence[Row], total: int
) -> Author:
    """Describe the session behind these rows, which are its commit or one edit for each line."""
    session = owner(_session_of(rows[0]))
    prompts = prompts_of(database, session)
    # A subagent's positions are its own, so only its times can be compared with the prompts'.
    moments = [(prompt["timestamp"], prompt["position"]) for prompt in prompts]
    turns = [
        bisect(moments, (row["timestamp"], row["position"] if _session_of(row) == session else inf))
        for row in rows
    ]
    turn = Counter(turns).most_common(1)[0][0]
    row = rows[turns.index(turn)]
    texts: list[str | None] = [prompt["prompt_text"] for prompt in prompts[:turn]]
    prompt = texts.pop() if texts else None
    longer = (text for text in reversed(texts) if text and len(text) >= _SHORT_PROMPT)
    kinds = {credit.evidence for credit in credits}
    return Author(
        harness=session[0],
        session_id=session[1],
        lines=len(credits),
        evidence=next((kind for kind in get_args(Evidence) if kind in kinds), "commit"),
        compared_lines=total,
        files=sorted({credit.path for credit in credits}),
        subagents=sorted({each["session_id"] for each in rows} - {session[1]}),
        event_id=str(row["event_id"]),
        timestamp=row["timestamp"],
        prompt=prompt,
        earlier_prompt=next(longer, None) if prompt and len(prompt) < _SHORT_PROMPT else None,
        chain=chains(database, session[1], session[0])[0],
    )


def _session_of(row: Row) -> SessionKey:
    return row["harness"], row["session_id"]


def _with_commit(authors: list[Author], commit: Commit, committer: SessionKey | None) -> Blame:
    for author in authors:
        author.commit = commit.hash
        author.made_commit = (author.harness, author.session_id) == committer
    return Blame(commit, authors)

"""Infers a link from a plan or handoff file that one session wrote and the next is told to read.

A path in a prompt is only compared with the paths in the store. No file is opened.
"""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from ...core.model.event import COMMAND, MODIFIED, Event, SessionKey
from ...core.model.ids import fingerprint
from ...core.model.links import CONTINUATION
from ...store.events import with_command
from ...store.link_claims import Claim, Item
from .archive import IN_SPAN, Archive
from .documents import ENDINGS, is_running_handoff, mentions_in

MAX_AGE = timedelta(days=30)
DOCUMENT = rf"(?i)\.({ENDINGS})$"
REDIRECT = rf"""(>>?|\btee(?: -a)? ) *['"]?([^\s'";&|<>]{{1,500}}\.(?:{ENDINGS}))\b"""
"""This pattern finds a document that a shell command writes."""
MAY_REDIRECT = REDIRECT.replace("{1,500}", "+")
"""This one is for DuckDB, which takes ten milliseconds to compile the limit on a path's length."""

_MAX_READERS = 10
_MAX_ROUNDS_OF_A_LOOP = 100
_MAX_WRITES_TRIED = 200


class _Write(NamedTuple):
    timestamp: datetime
    event_id: str
    session: SessionKey
    project: str | None
    path: str
    operation: str
    """It is `create` if the whole file was written, and otherwise `modify` or `delete`."""


class DocumentWrites:
    """What was written to documents in a span and the month before. It is loaded on first use."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    @cached_property
    def by_name(self) -> dict[str, list[_Write]]:
        """The writes to the files of each name, oldest first."""
        found: dict[str, list[_Write]] = defaultdict(list)
        for write in _writes(self._archive):
            found[posixpath.basename(write.path)].append(write)
        return found


def files_named(
    archive: Archive, prompts: Sequence[Event], documents: DocumentWrites
) -> Iterator[Claim]:
    """Yield a claim for each file that a session's first prompt names and another one wrote."""
    named = [(p, mention) for p in prompts for mention in mentions_in(p.prompt_text or "")]
    named = [(p, mention) for p, mention in named if archive.kind_at(p) == CONTINUATION]
    for prompt, mention in named:
        alike = documents.by_name[posixpath.basename(mention.path)]
        last = bisect_left(alike, (prompt.timestamp,))
        first = max(bisect_left(alike, (prompt.timestamp - MAX_AGE,)), last - _MAX_WRITES_TRIED)
        writes = _of_the_file(alike[first:last], mention.path, prompt)
        write = _last_by_its_author(writes)
        if (
            write
            and mention.gives_a_task(write.path, prompt.directory)
            and not archive.are_related(write.session, prompt.session)
        ):
            item = Item(write.event_id, _MAX_READERS)
            if write.session != writes[0].session:
                # A script that runs one prompt in a loop gives each session a new version.
                key = fingerprint(f"{write.path} {prompt.prompt_text}")
                item = Item(key, _MAX_ROUNDS_OF_A_LOOP)
            yield Claim.at(prompt, archive.owner(write.session), "file", CONTINUATION, item)


def _writes(archive: Archive) -> Iterator[_Write]:
    """Yield what was written to documents, by a tool or by a shell's redirection."""
    rows = archive.database.rows(
        f"""SELECT timestamp, event_id::VARCHAR AS event_id, harness, session_id, project,
            directory, file_path,
            CASE WHEN tool_name ILIKE 'write%' THEN 'create' ELSE file_operation END AS operation
        FROM facts
        WHERE {IN_SPAN} AND CASE action
            WHEN '{MODIFIED}' THEN regexp_matches(file_path, $document)
            WHEN '{COMMAND}' THEN NOT failed AND regexp_matches(command, $redirect)
        END
        ORDER BY timestamp, position""",
        document=DOCUMENT,
        redirect=MAY_REDIRECT,
        since=archive.span.since - MAX_AGE,
        until=archive.span.until,
    )
    for row in with_command(archive.database, rows):
        who = row["timestamp"], row["event_id"], (row["harness"], row["session_id"]), row["project"]
        if path := row["file_path"]:
            yield _Write(*who, path, row["operation"])
        for sign, target in () if path else re.findall(REDIRECT, row["command"]):
            operation = "modify" if sign in (">>", "tee -a ") else "create"
            yield _Write(*who, _absolute(target, row["directory"]), operation)


def _absolute(path: str, directory: str | None) -> str:
    return posixpath.normpath(posixpath.join(directory or "", path))


def _of_the_file(writes: list[_Write], named: str, prompt: Event) -> list[_Write]:
    """Return the writes to the one file that the prompt can mean by this path."""
    if named.startswith("~/"):
        found = [write for write in writes if write.path.endswith(named[1:])]
    else:
        full = _absolute(named, prompt.directory)
        found = [write for write in writes if write.path == full]
    # The file may be in another folder or worktree. A name like PLAN.md could be any of them.
    if not found and prompt.project and re.search(r"\w[-_/]\w", named):
        ending = f"/{posixpath.normpath(named)}"
        found = [w for w in writes if w.project == prompt.project and w.path.endswith(ending)]
    return found if len({write.path for write in found}) == 1 else []


def _last_by_its_author(writes: list[_Write]) -> _Write | None:
    """Return the last write of the whole file. Any edit counts for a running handoff file."""
    if not writes or writes[-1].operation == "delete":
        return None
    if is_running_handoff(writes[-1].path):
        return writes[-1]
    return next((write for write in reversed(writes) if write.operation == "create"), None)

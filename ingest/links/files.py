"""Infers a link from a plan or handoff file that one session created and the next is told to read.

A path in a prompt is only compared with the paths in the store. No file is opened.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ...core.model.event import MODIFIED, Event, SessionKey
from ...core.model.links import CONTINUATION
from ...runtimes.plans import plan_in_prompt
from ...store.link_claims import Claim
from .archive import Archive

MAX_AGE = timedelta(days=30)
_MAX_FILES_NAMED = 10
_TOKEN = re.compile(r"""[^\s'"`()<>\[\]{},;*@#=]+""")
_DOCUMENT = re.compile(r"(.*\.(?:md|markdown|txt))(?::\d+)?[.:!?]*", re.IGNORECASE)
# Every session of a project reads these, so they say nothing about where its task came from.
_SHARED = re.compile(
    r"(?:^|/)(?:readme|claude|agents|gemini|changelog|skill|contributing|license|memory|security"
    r"|cmakelists)[^/]*$|/(?:skills|commands|memory|rules)/|requirements[^/]*\.txt$",
    re.IGNORECASE,
)
_HANDOFF = r"hand[-_ ]?(?:off|over)|progress|next[-_ ]?(?:steps|session)"
_IS_HANDOFF = re.compile(_HANDOFF, re.IGNORECASE)
_HOLDS_A_TASK = re.compile(
    rf"{_HANDOFF}|plan|(?<![a-z])(?:specs?|prd|rfc|memo|notes|brief|issues?|tasks?|todos?)(?![a-z])"
    r"|design|prompt|review|findings|requirements|proposal|context|report|summary|roadmap"
    r"|investigation|analysis|research|checklist|instructions",
    re.IGNORECASE,
)
_TAKES_OVER = re.compile(
    r"\b(?:implement|continue|execute|resume|carry (?:on|out)|pick up|take over)", re.IGNORECASE
)
_ASKS_TO_WRITE = re.compile(
    r"\b(?:(?:write|save|put|store|output|record|append|dump)\b[^.\n]*\b(?:to|into|in|as|at)"
    r"|create|write|overwrite|delete|remove|rename)(?: (?:a|the|new|file|called|named))*\W*\Z",
    re.IGNORECASE,
)


class _Write(NamedTuple):
    event_id: str
    session: SessionKey
    timestamp: datetime
    path: str
    project: str | None
    operation: str
    replaces_all: bool


def files_named(archive: Archive, prompts: Sequence[Event]) -> Iterator[Claim]:
    """Yield a claim for each file that a session's first prompt names and another one wrote."""
    named = [(prompt, path) for prompt in prompts for path in _paths_in(prompt.prompt_text or "")]
    named = [(prompt, path) for prompt, path in named if archive.kind_at(prompt) == CONTINUATION]
    if not named:
        return
    writes = _writes(archive, {posixpath.basename(path) for _, path in named})
    for prompt, path in named:
        before = [w for w in writes[posixpath.basename(path)] if w.timestamp < prompt.timestamp]
        write = _author(_of_the_file(before, path, prompt))
        if (
            write
            and prompt.timestamp - write.timestamp <= MAX_AGE
            and _is_a_task(write.path, prompt)
            and not archive.are_related(write.session, prompt.session)
        ):
            source = archive.owner(write.session)
            yield Claim.at(prompt, source, "file", CONTINUATION, write.event_id)


def _paths_in(prompt: str) -> list[str]:
    """Return the documents that the prompt names, other than those that it asks to be written."""
    if not any(ending in prompt.lower() for ending in (".md", ".markdown", ".txt")):
        return []
    paths: dict[str, None] = {}
    for token in () if plan_in_prompt(prompt) else _TOKEN.finditer(prompt):
        if (found := _DOCUMENT.fullmatch(token[0])) and "://" not in found[1]:
            lead = prompt[max(token.start() - 80, 0) : token.start()]
            if not _SHARED.search(found[1]) and not _ASKS_TO_WRITE.search(lead):
                paths[found[1]] = None
    # A prompt that lists many files is a report or a log.
    return list(paths) if len(paths) <= _MAX_FILES_NAMED else []


def _writes(archive: Archive, names: set[str]) -> dict[str, list[_Write]]:
    """Return the changes to files with these names, oldest first."""
    writes: dict[str, list[_Write]] = defaultdict(list)
    for name, event_id, harness, session_id, *rest in archive.database.run(
        f"""SELECT parse_filename(file_path, 'forward_slash') AS name, event_id::VARCHAR, harness,
            session_id, timestamp, file_path, project, file_operation,
            file_operation = 'create' OR coalesce(tool_name ILIKE 'write%', false)
        FROM facts
        WHERE action = '{MODIFIED}' AND timestamp < $until
            AND name IN (SELECT unnest($names::VARCHAR[]))
        ORDER BY timestamp, position""",
        names=list(names),
        until=archive.span.until,
    ):
        writes[name].append(_Write._make((event_id, (harness, session_id), *rest)))
    return writes


def _of_the_file(writes: list[_Write], named: str, prompt: Event) -> list[_Write]:
    """Return the writes to the one file that the prompt can mean by this path."""
    if named.startswith("~/"):
        found = [write for write in writes if write.path.endswith(named[1:])]
    else:
        full = posixpath.normpath(posixpath.join(prompt.directory or "", named))
        found = [write for write in writes if write.path == full]
    # The file may be in another folder or worktree. A name like PLAN.md could be any of them.
    if not found and prompt.project and re.search(r"\w[-_/]\w", named):
        ending = f"/{posixpath.normpath(named)}"
        found = [w for w in writes if w.project == prompt.project and w.path.endswith(ending)]
    return found if len({write.path for write in found}) == 1 else []


def _author(writes: list[_Write]) -> _Write | None:
    """Return the last write of the whole file. Any edit counts for a running handoff file."""
    if not any(w.operation == "create" for w in writes) or writes[-1].operation == "delete":
        return None
    is_handoff = _IS_HANDOFF.search(posixpath.basename(writes[-1].path))
    return next(write for write in reversed(writes) if is_handoff or write.replaces_all)


def _is_a_task(path: str, prompt: Event) -> bool:
    """Return whether the file's name or its folder's, or else the prompt, speaks of a task."""
    name = "/".join(path.split("/")[-2:])
    if posixpath.dirname(path) == prompt.directory:
        name = posixpath.basename(path)
    says_so = _HOLDS_A_TASK.search(name) or _TAKES_OVER.search(prompt.prompt_text or "")
    return bool(says_so) and not _SHARED.search(path)

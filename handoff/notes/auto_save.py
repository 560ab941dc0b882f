"""Saves a note automatically. A fork of the session drafts it, or else Beacon's brief is saved."""

import os
import re
from pathlib import Path
from string import Template

import msgspec

from ...core.errors import BeaconError
from ...core.fs.textfile import read_text
from ...core.model.event import SessionKey
from ...core.model.text import one_line
from ...core.model.times import iso, now
from ...sync.catalog import Catalog
from ..brief.markdown import fenced
from ..export.briefing import Briefing
from ..git import status_of
from .cutoff import last_record_id
from .draft import MAX_WORDS, Draft
from .projects import find_project
from .storage import keep_refused, save_note

_MAX_PATHS = 30
_OWN_TITLE = "# Handoff: Beacon's own brief, which no model wrote"


class Attempt(msgspec.Struct, kw_only=True):
    """One request for a draft. It holds the fork's prompt, and what `finish` needs to save."""

    harness: str
    session_id: str
    directory: str
    key: str
    cutoff: str | None
    date: str
    prompt: str = ""


class Saved(msgspec.Struct, kw_only=True):
    """Where a note was saved, and what the user types to pick it up."""

    path: str
    project: str
    pickup: str
    fallback: str | None
    """Why Beacon's own brief was saved instead of a draft, if it was."""


def begin(session: SessionKey, directory: str) -> Attempt:
    """Prepare the prompt that asks a fork of the session for a draft.

    The cutoff is read last, so that little can be said between it and the fork.
    """
    project = find_project(None, directory)
    previous = project.latest()
    facts = {
        "project": project.name,
        "directory": directory,
        "git": _git_state(Path(directory)),
        "previous": fenced(read_text(previous)) if previous else "There is none.",
    }
    history = _briefing(session).history
    attempt = Attempt(
        harness=session[0],
        session_id=session[1],
        directory=directory,
        key=os.urandom(8).hex(),
        cutoff=last_record_id(history),
        date=iso(now()),
    )
    instructions = Path(__file__).with_name("instructions.md").read_text("utf-8")
    attempt.prompt = Template(instructions).substitute(
        msgspec.structs.asdict(attempt), words=MAX_WORDS, **facts
    )
    return attempt


def finish(attempt: Attempt, text: str | None, failure: str | None) -> Saved:
    """Save the fork's draft. Where there is none, or it is malformed, save Beacon's brief."""
    session = attempt.harness, attempt.session_id
    if not text:
        why = f"the draft failed: {one_line(failure or 'it was empty')}"
        return save_own_brief(session, attempt.directory, why, attempt.key)
    draft = Draft(text)
    if problems := draft.problems():
        why = f"the draft lacks {'; '.join(problems)}. It is kept in {keep_refused(text)}"
        return save_own_brief(session, attempt.directory, why, attempt.key)
    slug = "-".join(re.findall(r"[a-z0-9]+", draft.redacted().title.lower())[:6])[:60] or "handoff"
    path = save_note(
        draft,
        slug,
        directory=attempt.directory,
        key=attempt.key,
        cutoff=attempt.cutoff,
        session=session,
    )
    return _saved(path, None)


def save_own_brief(session: SessionKey, directory: str, why: str, key: str | None = None) -> Saved:
    """Save Beacon's brief of the session as a note, which says `why` it was saved."""
    briefing = _briefing(session)
    brief = briefing.brief("distilled_tail").text
    head = f"- Date: {iso(now())}\n- Working directory: {one_line(directory)}\n- Why: {why}"
    sections = brief[brief.index("\n## ") :]
    draft = Draft(f"{_OWN_TITLE}\n\n{head}\n{sections}")
    cutoff = last_record_id(briefing.history)
    path = save_note(
        draft, "beacon-brief", directory=directory, key=key, cutoff=cutoff, session=session
    )
    return _saved(path, why)


def _briefing(session: SessionKey) -> Briefing:
    catalog = Catalog()
    if session in catalog.sources(session[0]):
        briefing = Briefing(catalog, session[1], harness=session[0])
        if any(event.prompt_text or event.message_text for event in briefing.history.events):
            return briefing
    raise BeaconError(
        f"nothing has been said in the session {session[1]}, so there is nothing to hand off."
    )


def _saved(path: Path, fallback: str | None) -> Saved:
    project = path.parent.name
    return Saved(path=str(path), project=project, pickup=f"/prime {project}", fallback=fallback)


def _git_state(directory: Path) -> str:
    if not (status := status_of(directory)):
        return "not a git repository"
    paths = ", ".join(map(one_line, status.uncommitted[:_MAX_PATHS])) or "nothing"
    more = len(status.uncommitted) - _MAX_PATHS
    return f"branch {status.branch}; uncommitted: {paths}" + (
        f" and {more} more" if more > 0 else ""
    )

"""Saves and removes notes. A save writes the note, the decisions, and last the `LATEST` pointer."""

import re
import shutil
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from pathlib import Path

from ...core import log
from ...core.errors import BeaconError
from ...core.fs.files import replace_file
from ...core.fs.layout import notes_folder, notes_lock_path, refused_notes_folder
from ...core.fs.locks import locked
from ...core.fs.state import RecordFile, load_state, save_state
from ...core.fs.textfile import read_text
from ...core.model.times import iso, now
from ...ingest.redaction import Redactor
from .draft import Draft
from .projects import Project, ProjectFile, all_projects, checked_name, find_project

_MAX_DECISIONS_SIZE = 8 << 20
_SOURCE_STAMP = re.compile(r"^(- (?:Source|Transcript-Cutoff): .*)$", re.M)


class _Journal(RecordFile, kw_only=True):
    """A file that exists during a save, so that an interrupted save can be undone."""

    version: int = 1
    note: str = ""
    decisions_before: str | None = None


def save_note(
    draft: Draft,
    slug: str,
    *,
    project: str | None = None,
    directory: str | None = None,
    key: str | None = None,
    cutoff: str | None = None,
    session: tuple[str, str] | None = None,
) -> Path:
    """Redact and save the draft, and return its path.

    `session` is the harness and id of the session that wrote it. Saving again with the same `key`
    returns the same note.
    """
    checked_name(slug, "slug")
    draft = draft.redacted()
    key = key or draft.field("Attempt-Key")
    with _lock():
        target = find_project(project, directory)
        _undo_unfinished(target)
        if key and (earlier := _note_with_key(target, " ".join(key.split()))):
            return earlier
        previous = target.latest()
        stamps = {"Attempt-Key": key, "Saved": iso(now()), "Supersedes": previous and previous.name}
        stamps |= {"Transcript-Cutoff": cutoff, "Source": session and " ".join(session)}
        number = max(map(_number, target.folder.glob("[0-9]*.md")), default=0) + 1
        path = target.folder / f"{number:04d}-{now():%Y-%m-%d}-{slug.replace(' ', '-')}.md"
        _commit(target, path, draft.stamped(stamps), draft.decisions())
    return path


def newest_with_decisions(project: Project) -> tuple[Path, str]:
    """Return the newest note, and the project's decisions as of that note."""
    with _lock():
        _undo_unfinished(project)
        earlier = (_decisions_of(other) or "" for other in reversed(project.others))
        decisions = [text for text in (*earlier, _decisions_of(project)) if text]
        # Only the first keeps its title.
        decisions[1:] = [re.sub(r"\A# .*", "", text) for text in decisions[1:]]
        return project.newest(), "".join(decisions)


def remove_notes(names_a_source: Callable[[str], bool], projects: Collection[str]) -> int:
    """Remove the notes of some sessions, with their decisions, and all notes of `projects`.

    `names_a_source` is given the words that name each note's session. Return how many were removed.
    """
    removed = 0
    for project in all_projects():
        with _lock():
            _undo_unfinished(project)
            notes = sorted(project.folder.glob("[0-9]*.md"), key=_number)
            removing = [
                note
                for note in notes
                if project.name in projects or names_a_source(Draft(read_text(note)).origin())
            ]
            if removing:
                _remove(project, removing, [note for note in notes if note not in removing])
            removed += len(removing)
    return removed


def revise_notes(change: Callable[[str], str]) -> int:
    """Apply `change` to every note, and return how many files changed.

    The stamps that name a note's source and cutoff are kept, since Beacon reads them.
    """
    changed = 0
    for path in [*notes_folder().glob("*/*.md")]:
        with _lock():
            text = read_text(path, _MAX_DECISIONS_SIZE)
            parts = _SOURCE_STAMP.split(text)
            parts[::2] = map(change, parts[::2])
            if (revised := "".join(parts)) != text:
                replace_file(path, revised.encode())
                changed += 1
    return changed


def keep_refused(text: str) -> Path:
    """Keep a redacted copy of a draft that was not accepted, and return its path."""
    path = refused_notes_folder() / f"{now():%Y%m%dT%H%M%S.%f}.md"
    replace_file(path, Redactor.configured().redact(text).encode())
    return path


def require_valid(text: str, origin: object) -> None:
    """Raise if the draft lacks a required part. `origin` names it in the message."""
    if problems := Draft(text).problems():
        raise BeaconError(
            f"{origin} was not saved, and is left as it is. It lacks {'; '.join(problems)}."
        )


def _lock() -> AbstractContextManager[None]:
    return locked(notes_lock_path(), 30)


def _decisions_of(project: Project) -> str | None:
    path = project.folder / "DECISIONS.md"
    return read_text(path, _MAX_DECISIONS_SIZE) if path.exists() else None


def _undo_unfinished(project: Project) -> None:
    """Undo a save that was interrupted. The caller must hold the notes' lock."""
    journal_path, decisions = project.folder / ".saving", project.folder / "DECISIONS.md"
    journal, latest = load_state(journal_path, _Journal), project.latest()
    if journal.note and not (latest and latest.name == journal.note):
        log.debug("undoing an interrupted save in %s", project.folder)
        (project.folder / journal.note).unlink(missing_ok=True)
        if journal.decisions_before is None:
            decisions.unlink(missing_ok=True)
        else:
            replace_file(decisions, journal.decisions_before.encode())
    journal_path.unlink(missing_ok=True)


def _remove(project: Project, removing: list[Path], keeping: list[Path]) -> None:
    if not keeping:
        shutil.rmtree(project.folder)
        return
    if decisions := _decisions_of(project):
        headings = {f"## {note.stem}" for note in removing}
        sections = re.split(r"^(?=## )", decisions, flags=re.M)
        kept = "".join(s for s in sections if s.partition("\n")[0].strip() not in headings)
        replace_file(project.folder / "DECISIONS.md", kept.encode())
    if project.latest() in removing:
        replace_file(project.folder / "LATEST", f"{keeping[-1].name}\n".encode())
    for note in removing:
        note.unlink()


def _number(note: Path) -> int:
    digits = note.name.partition("-")[0]
    return int(digits) if digits.isdecimal() else 0


def _note_with_key(project: Project, key: str) -> Path | None:
    notes = sorted(project.folder.glob("[0-9]*.md"), reverse=True)
    return next(
        (note for note in notes if Draft(read_text(note)).field("Attempt-Key") == key), None
    )


def _commit(project: Project, path: Path, text: str, decisions: list[str]) -> None:
    """Write the note and its new decisions, so that all of it is saved or none of it."""
    before = _decisions_of(project)
    new = [
        line for item in dict.fromkeys(decisions) if (line := f"- {item}\n") not in (before or "")
    ]
    owner = ProjectFile(root=project.root, project=project.project)
    save_state(project.folder / "project.json", owner)
    save_state(project.folder / ".saving", _Journal(note=path.name, decisions_before=before))
    try:
        replace_file(path, text.encode())
        if new:
            start = (before or f"# Decisions: {project.name}").rstrip()
            replace_file(
                project.folder / "DECISIONS.md",
                f"{start}\n\n## {path.stem}\n\n{''.join(new)}".encode(),
            )
        replace_file(project.folder / "LATEST", f"{path.name}\n".encode())
    finally:
        _undo_unfinished(project)

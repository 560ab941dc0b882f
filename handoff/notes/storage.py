"""Saving a note: its file, the project's decisions, and last of all the pointer to it."""

import re
import shutil
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from pathlib import Path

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
    """There while a save is under way, so that one which was cut short can be undone."""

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
    """`session` is the harness and id that wrote it. The same `key` again gives the same note."""
    checked_name(slug, "slug")
    draft = draft.redacted()
    key = key or draft.field("Attempt-Key")
    with _lock():
        own = find_project(project, directory)
        _undo_unfinished(own)
        if key and (earlier := _saved_under(own, " ".join(key.split()))):
            return earlier
        previous = own.latest()
        stamps = {"Attempt-Key": key, "Saved": iso(now()), "Supersedes": previous and previous.name}
        stamps |= {"Transcript-Cutoff": cutoff, "Source": session and " ".join(session)}
        number = max(map(_number, own.folder.glob("[0-9]*.md")), default=0) + 1
        path = own.folder / f"{number:04d}-{now():%Y-%m-%d}-{slug.replace(' ', '-')}.md"
        _commit(own, path, draft.stamped(stamps), draft.decisions())
    return path


def standing(project: Project) -> tuple[Path, str]:
    """The newest note, and the decisions as of that note."""
    with _lock():
        _undo_unfinished(project)
        return project.newest(), _decisions_of(project) or ""


def remove_notes(names_a_source: Callable[[str], bool], projects: Collection[str]) -> int:
    """Those that some sessions wrote, with their decisions, and all those of `projects`."""
    removed = 0
    for project in all_projects():
        with _lock():
            _undo_unfinished(project)
            notes = sorted(project.folder.glob("[0-9]*.md"), key=_number)
            leaving = [
                note
                for note in notes
                if project.name in projects or names_a_source(Draft(read_text(note)).origin())
            ]
            if leaving:
                _remove(project, leaving, [note for note in notes if note not in leaving])
            removed += len(leaving)
    return removed


def revise_notes(change: Callable[[str], str]) -> int:
    """Returns how many files changed. Their stamps stay, since Beacon reads those."""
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
    path = refused_notes_folder() / f"{now():%Y%m%dT%H%M%S.%f}.md"
    replace_file(path, Redactor.configured().redact(text).encode())
    return path


def require_valid(text: str, origin: object) -> None:
    if faults := Draft(text).faults():
        raise BeaconError(
            f"{origin} was not saved, and is left as it is. It lacks {'; '.join(faults)}."
        )


def _lock() -> AbstractContextManager[None]:
    return locked(notes_lock_path(), 30)


def _decisions_of(project: Project) -> str | None:
    path = project.folder / "DECISIONS.md"
    return read_text(path, _MAX_DECISIONS_SIZE) if path.exists() else None


def _undo_unfinished(project: Project) -> None:
    """Only under the lock."""
    journal_path, decisions = project.folder / ".saving", project.folder / "DECISIONS.md"
    journal, latest = load_state(journal_path, _Journal), project.latest()
    if journal.note and not (latest and latest.name == journal.note):
        (project.folder / journal.note).unlink(missing_ok=True)
        if journal.decisions_before is None:
            decisions.unlink(missing_ok=True)
        else:
            replace_file(decisions, journal.decisions_before.encode())
    journal_path.unlink(missing_ok=True)


def _remove(project: Project, leaving: list[Path], staying: list[Path]) -> None:
    if not staying:
        shutil.rmtree(project.folder)
        return
    if decisions := _decisions_of(project):
        headings = {f"## {note.stem}" for note in leaving}
        sections = re.split(r"^(?=## )", decisions, flags=re.M)
        kept = "".join(s for s in sections if s.partition("\n")[0].strip() not in headings)
        replace_file(project.folder / "DECISIONS.md", kept.encode())
    if project.latest() in leaving:
        replace_file(project.folder / "LATEST", f"{staying[-1].name}\n".encode())
    for note in leaving:
        note.unlink()


def _number(note: Path) -> int:
    digits = note.name.partition("-")[0]
    return int(digits) if digits.isdecimal() else 0


def _saved_under(project: Project, key: str) -> Path | None:
    notes = sorted(project.folder.glob("[0-9]*.md"), reverse=True)
    return next(
        (note for note in notes if Draft(read_text(note)).field("Attempt-Key") == key), None
    )


def _commit(project: Project, path: Path, text: str, decisions: list[str]) -> None:
    before = _decisions_of(project)
    new = [
        line for item in dict.fromkeys(decisions) if (line := f"- {item}\n") not in (before or "")
    ]
    save_state(project.folder / "project.json", ProjectFile(root=project.root))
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

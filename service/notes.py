"""Saves an agent's draft as a handoff note, and lists the projects that have notes."""

from collections.abc import Callable
from pathlib import Path

from ..core.errors import BeaconError
from ..core.fs.textfile import read_text
from ..handoff.notes.draft import Draft
from ..handoff.notes.projects import all_projects
from ..handoff.notes.storage import require_valid, save_note
from ..sync.catalog import Catalog

_MAX_DRAFT_BYTES = 64 * 1024


def save_draft_file(
    file: Path,
    slug: str,
    *,
    project: str | None,
    key: str | None,
    cutoff: str | None,
    session: str | None,
    harness: str | None,
    on_warning: Callable[[str], None],
    on_latest: Callable[[str], None],
) -> Path:
    """Check the draft in `file`, save it as a note, and return the note's path."""
    text = read_text(file, _MAX_DRAFT_BYTES)
    require_valid(text, file)
    try:
        source = Catalog(on_latest=on_latest).resolve(session, harness) if session else None
    except BeaconError as error:
        # It is better to save the note without its link than to lose it.
        on_warning(f"{error} The note is saved without a link to it.")
        source = None
    return save_note(Draft(text), slug, project=project, key=key, cutoff=cutoff, session=source)


def projects_with_notes() -> list[dict[str, object]]:
    """Return a row for each project that has a note, with the title and path of its newest."""
    return [
        {
            "project": each.name,
            "title": Draft(read_text(path)).title,
            "root": each.root,
            "latest": path,
        }
        for each in all_projects()
        if (path := each.latest())
    ]

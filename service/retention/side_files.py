"""The files beside the store that hold a session's words."""

import re
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ...core.fs.files import remove_abandoned
from ...core.fs.layout import (
    armed_folder,
    briefs_folder,
    fleet_cache_folder,
    issued_briefs_folder,
    notes_folder,
    outbox_folder,
    refused_notes_folder,
    set_aside_folder,
    state_folder,
)
from ...core.model.event import SessionKey
from ...core.model.marker import BRIEF_ID
from ...store.batch import discard_staged
from ...store.issued_briefs import load_records, recorded_ids


def text_of(path: Path) -> str:
    """Empty if it has just been claimed or removed."""
    try:
        return path.read_bytes().decode(errors="replace")
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return ""


def brief_files() -> Iterator[tuple[Path, str]]:
    """Each with its id. Outside Beacon's folder, a file counts while it still starts as written."""
    elsewhere = {Path(r.path): r.brief_id for r in load_records(recorded_ids()) if r.path}
    for path in sorted({*briefs_folder().glob("*.md"), *elsewhere}):
        found = BRIEF_ID.search(text_of(path)[:200])
        if found and (path.parent == briefs_folder() or found[1] == elsewhere[path]):
            yield path, found[1]


def armed_files() -> list[Path]:
    return sorted(Path(armed_folder()).glob("*"))


def briefs_of(keys: Collection[SessionKey]) -> set[str]:
    """The ids of their own briefs, and of later sessions' briefs that tell of them."""
    records = load_records(recorded_ids())
    own = {r.brief_id for r in records if (r.source_harness, r.source_session_id) in keys}
    names = naming(keys)
    return own | {brief_id for path, brief_id in brief_files() if names(text_of(path))}


def remove_traces(keys: Collection[SessionKey], briefs: Collection[str]) -> int:
    """Returns how many briefs' files went."""
    names = naming(keys)
    files = [path for path, brief_id in brief_files() if brief_id in briefs]
    armed = [path for path in armed_files() if path.name.partition(".")[0] in briefs]
    drafts = [path for path in refused_notes_folder().glob("*") if names(text_of(path))]
    # In a binary payload, anything may stand next to an id.
    payloads = [p for p in set_aside_folder().glob("*") if any(k[1] in text_of(p) for k in keys)]
    records = [
        issued_briefs_folder() / f"{record.brief_id}.json"
        for record in load_records(briefs)
        if (record.source_harness, record.source_session_id) in keys
    ]
    for path in (*files, *armed, *drafts, *payloads, *records):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        Path(armed_folder()).rmdir()
    return len(files)


def clear_leftovers() -> None:
    """A fleet's downloaded files, and whatever a process that was killed left half written."""
    discard_staged()
    shutil.rmtree(fleet_cache_folder(), ignore_errors=True)
    own = (state_folder(), briefs_folder(), *notes_folder().glob("*"))
    for folder in (*own, *outbox_folder().glob("*")):
        remove_abandoned(folder)


def naming(keys: Collection[SessionKey]) -> Callable[[str], bool]:
    """Tells whether a text holds one of the ids, and not just as a part of another."""
    ids = {session_id for _, session_id in keys}
    return lambda text: any(
        re.search(rf"(?<![\w-]){re.escape(each)}(?![\w-])", text) for each in ids if each in text
    )

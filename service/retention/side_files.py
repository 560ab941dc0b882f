"""Finds and removes the files beside the store that hold a session's text, such as briefs."""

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
    rejected_payloads_folder,
    state_folder,
)
from ...core.model.event import SessionKey
from ...core.model.marker import BRIEF_ID
from ...store.batch import discard_staged
from ...store.issued_briefs import load_records, recorded_ids
from ...terminal.records import remove_records_of


def read_text_or_empty(path: Path) -> str:
    """Return the file's text, or an empty string if it has just been claimed or removed."""
    try:
        return path.read_bytes().decode(errors="replace")
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return ""


def brief_files() -> Iterator[tuple[Path, str]]:
    """Yield the path and id of each brief's file.

    A file outside Beacon's folder counts only while it still begins with the id that Beacon wrote.
    """
    elsewhere = {Path(r.path): r.brief_id for r in load_records(recorded_ids()) if r.path}
    for path in sorted({*briefs_folder().glob("*.md"), *elsewhere}):
        found = BRIEF_ID.search(read_text_or_empty(path)[:200])
        if found and (path.parent == briefs_folder() or found[1] == elsewhere[path]):
            yield path, found[1]


def armed_files() -> list[Path]:
    """Return the files of the briefs that wait for a hook to deliver them."""
    return sorted(Path(armed_folder()).glob("*"))


def briefs_of(keys: Collection[SessionKey]) -> set[str]:
    """Return the ids of these sessions' briefs, and of other briefs that mention them."""
    records = load_records(recorded_ids())
    own = {r.brief_id for r in records if (r.source_harness, r.source_session_id) in keys}
    is_mentioned_in = mentions_any(keys)
    return own | {
        brief_id for path, brief_id in brief_files() if is_mentioned_in(read_text_or_empty(path))
    }


def remove_session_files(keys: Collection[SessionKey], briefs: Collection[str]) -> int:
    """Remove these briefs, and the refused drafts, payloads and records of these sessions.

    Return how many brief files were removed.
    """
    is_mentioned_in = mentions_any(keys)
    files = [path for path, brief_id in brief_files() if brief_id in briefs]
    armed = [path for path in armed_files() if path.name.partition(".")[0] in briefs]
    drafts = [
        path
        for path in refused_notes_folder().glob("*")
        if is_mentioned_in(read_text_or_empty(path))
    ]
    # In a binary payload, anything may stand next to an id.
    payloads = [
        p
        for p in rejected_payloads_folder().glob("*")
        if any(k[1] in read_text_or_empty(p) for k in keys)
    ]
    records = [
        issued_briefs_folder() / f"{record.brief_id}.json"
        for record in load_records(briefs)
        if (record.source_harness, record.source_session_id) in keys
    ]
    remove_records_of(keys)
    for path in (*files, *armed, *drafts, *payloads, *records):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        Path(armed_folder()).rmdir()
    return len(files)


def clear_leftovers() -> None:
    """Remove a fleet's downloaded files, and whatever a killed process left half written."""
    discard_staged()
    shutil.rmtree(fleet_cache_folder(), ignore_errors=True)
    own = (state_folder(), briefs_folder(), *notes_folder().glob("*"))
    for folder in (*own, *outbox_folder().glob("*")):
        remove_abandoned(folder)


def mentions_any(keys: Collection[SessionKey]) -> Callable[[str], bool]:
    """Return a test for whether a text holds one of the ids, other than inside a longer id."""
    ids = {session_id for _, session_id in keys}
    return lambda text: any(
        re.search(rf"(?<![\w-]){re.escape(each)}(?![\w-])", text) for each in ids if each in text
    )

"""The record of each brief that was handed out, without its text.

A record is a small file, so that exporting, launching and the hook all work while someone holds
the store. Which session took each up is in the table `internal.brief_uses`.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from ..core import log
from ..core.fs.layout import briefs_folder, issued_briefs_folder
from ..core.fs.state import DamagedRecord, RecordFile, load_state, save_state
from ..core.model.times import EPOCH, now

Lane = Literal["file", "launch", "hook", "mcp", "prime"]


class Issued(RecordFile, kw_only=True):
    version: int = 1
    brief_id: str = ""
    source_harness: str = ""
    source_session_id: str = ""
    target_harness: str | None = None
    lane: Lane = "file"
    carry: str = ""
    fork_message: int | None = None
    bytes: int = 0
    issued_at: datetime = EPOCH
    project: str | None = None
    """The root of the project that the work goes on in."""
    path: str | None = None
    seen_in: tuple[str, str] | None = None
    """The session that a sighting of the id linked, whose own transcript shows no such link."""
    seen_at: datetime | None = None


def save_record(issued: Issued) -> None:
    save_state(issued_briefs_folder() / f"{issued.brief_id}.json", issued)


def recorded_ids() -> set[str]:
    return {path.stem for path in issued_briefs_folder().glob("*.json")}


def load_records(ids: Iterable[str]) -> list[Issued]:
    """Load these records, oldest first. One of another version is an error.

    A damaged one is left out, so that it costs only its own brief's link, and not every sync.
    """
    records: list[Issued] = []
    for brief_id in ids:
        try:
            records.append(load_state(issued_briefs_folder() / f"{brief_id}.json", Issued))
        except DamagedRecord as error:
            log.failure(f"skipped the damaged record of the brief {brief_id}", error)
    return sorted((each for each in records if each.brief_id), key=lambda each: each.issued_at)


def remove_old_briefs(days: int) -> None:
    """Only briefs in Beacon's own folder go with their records: any other file is the user's."""
    if not days:
        return
    oldest = now() - timedelta(days=days)
    for issued in load_records(recorded_ids()):
        if issued.issued_at >= oldest:
            break
        try:
            if issued.path and Path(issued.path).parent == briefs_folder():
                Path(issued.path).unlink(missing_ok=True)
            (issued_briefs_folder() / f"{issued.brief_id}.json").unlink()
        except OSError as error:
            log.failure(f"cannot remove the old brief {issued.brief_id}", error)

"""Keep a record of each brief that Beacon issued, without its text.

A record is a small file, so that exporting, launching and the hook all work while another process
holds the store. The table `internal.brief_uses` says which session used each brief.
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
    """The record of one brief: which session it describes, and how and when it was delivered."""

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
    """The project in which the work continues. An older record has the path of its root."""
    path: str | None = None
    seen_in: tuple[str, str] | None = None
    """The session that was linked because the brief's id appeared in it, though no marker did."""
    seen_at: datetime | None = None


def save_record(issued: Issued) -> None:
    save_state(issued_briefs_folder() / f"{issued.brief_id}.json", issued)


def recorded_ids() -> set[str]:
    """Return the ids of the briefs that have a record."""
    return {path.stem for path in issued_briefs_folder().glob("*.json")}


def load_records(ids: Iterable[str]) -> list[Issued]:
    """Load these records, oldest first. A record of another version is an error.

    A damaged record is skipped, so that only its own brief's link is lost and syncs still work.
    """
    records: list[Issued] = []
    for brief_id in ids:
        try:
            records.append(load_state(issued_briefs_folder() / f"{brief_id}.json", Issued))
        except DamagedRecord as error:
            log.failure(f"skipped the damaged record of the brief {brief_id}", error)
    return sorted((each for each in records if each.brief_id), key=lambda each: each.issued_at)


def remove_old_briefs(days: int) -> None:
    """Delete the records that are older than `days`, or none if that is 0.

    A brief's own file is deleted only if it is in Beacon's folder. Any other file is the user's.
    """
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

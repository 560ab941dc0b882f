"""The record of each brief that was handed out, without its text.

A record is a small file, so that exporting, launching and the hook all work while someone holds
the store. Which session took each up is in the table `internal.uptakes`.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from ..core.fs.atomic import beacon_home
from ..core.fs.state import State, load_state, save_state
from ..core.model.times import EPOCH, now

Lane = Literal["file", "launch", "hook", "mcp", "prime"]


class Issued(State, kw_only=True):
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


def briefs_folder() -> Path:
    return beacon_home() / "handoffs"


def records_folder() -> Path:
    return beacon_home() / "issued"


def save_record(issued: Issued) -> None:
    save_state(records_folder() / f"{issued.brief_id}.json", issued)


def recorded_ids() -> set[str]:
    return {path.stem for path in records_folder().glob("*.json")}


def load_records(ids: Iterable[str]) -> list[Issued]:
    """Oldest first. One that is damaged is left out."""
    records = (load_state(records_folder() / f"{brief_id}.json", Issued) for brief_id in ids)
    return sorted((each for each in records if each.brief_id), key=lambda each: each.issued_at)


def remove_old_briefs(days: int) -> None:
    """Only briefs in Beacon's own folder go with their records: any other file is the user's."""
    if not days:
        return
    oldest = now() - timedelta(days=days)
    for issued in load_records(recorded_ids()):
        if issued.issued_at >= oldest:
            break
        with suppress(OSError):
            if issued.path and Path(issued.path).parent == briefs_folder():
                Path(issued.path).unlink(missing_ok=True)
            (records_folder() / f"{issued.brief_id}.json").unlink()

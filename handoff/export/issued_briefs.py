"""Records each brief that is issued, and lists those records."""

import os
from datetime import datetime
from pathlib import Path

import msgspec

from ...core.errors import BeaconError
from ...core.fs.layout import store_path
from ...core.model.times import now
from ...core.projects.checkouts import project_of
from ...store import reading
from ...store.brief_uses import brief_uses
from ...store.issued_briefs import (
    Issued,
    Lane,
    load_records,
    recorded_ids,
    remove_old_briefs,
    save_record,
)
from ..brief.document import Brief
from .briefing import Briefing


class IssuedBrief(msgspec.Struct, kw_only=True):
    """A brief that was issued, and the session that used it."""

    brief_id: str
    issued_at: datetime
    source_harness: str
    source_session_id: str
    target_harness: str | None
    lane: Lane
    carry: str
    fork_message: int | None
    bytes: int
    path: str | None
    taken_up_harness: str | None = None
    taken_up_session_id: str | None = None
    verified: bool = False


def record(
    briefing: Briefing, brief: Brief, lane: Lane, path: Path | None, directory: str | None = None
) -> Issued:
    """Record that the brief was issued, and remove the briefs that have expired.

    `directory` is where the work continues, if that is not where the session ran.
    """
    issued = Issued(
        brief_id=brief.id,
        source_harness=briefing.entry.harness,
        source_session_id=briefing.entry.id,
        target_harness=briefing.target,
        lane=lane,
        carry=brief.carry,
        fork_message=briefing.fork and briefing.fork.message.index,
        bytes=len(brief.text.encode()),
        issued_at=now(),
        project=project_of(os.path.abspath(directory)) if directory else briefing.project,
        path=path and str(path),
    )
    save_record(issued)
    remove_old_briefs(briefing.config.handoff.retention_days)
    return issued


def history(warnings: list[str]) -> list[IssuedBrief]:
    """Return the briefs that were issued, newest first, each with the session that used it."""
    used_by: dict[str, dict[str, object]] = {}
    try:
        if store_path().exists():
            with reading() as database:
                uses = brief_uses(database)
            used_by = {
                use.brief_id: {
                    "taken_up_harness": use.harness,
                    "taken_up_session_id": use.session_id,
                    "verified": use.verified,
                }
                for use in uses
            }
    except BeaconError as error:
        warnings.append(f"the session that used each brief is not shown: {error}")
    return [
        msgspec.convert(msgspec.structs.asdict(each) | used_by.get(each.brief_id, {}), IssuedBrief)
        for each in reversed(load_records(recorded_ids()))
    ]

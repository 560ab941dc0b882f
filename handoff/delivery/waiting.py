"""Lists the armed briefs, and withdraws one. The commands and the dashboard both call this."""

from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ...core.errors import BeaconError
from ...core.fs.files import cannot_write
from ...core.fs.layout import armed_folder
from ...core.projects.checkouts import is_same_project
from ...runtimes.names import harness_name
from ...store.issued_briefs import load_records, recorded_ids
from . import armed
from .arm import HookCheck, delivery_warnings


class WaitingBrief(msgspec.Struct, kw_only=True):
    """A brief that waits for the next new session of a runtime in a project."""

    brief_id: str
    target_harness: str
    project: str
    directory: str | None
    """The folder of the session that the brief describes."""
    source_harness: str | None
    source_session_id: str
    carry: str | None
    bytes: int
    """The size of the text that the hook delivers."""
    expires_at: datetime
    warnings: list[str] = []
    """Why a hook may not deliver it, and how to fix that."""


def waiting_briefs(harness: str | None = None, project: str | None = None) -> list[WaitingBrief]:
    """Return the armed briefs, newest first, or only those for that runtime or project."""
    files = armed.unexpired()
    ids = recorded_ids() & {each.armed.brief_id for each in files}
    records = {record.brief_id: record for record in load_records(ids)}
    found = [
        WaitingBrief(
            brief_id=brief.brief_id,
            target_harness=harness_name(brief.runtime),
            project=brief.project,
            directory=brief.directory,
            source_harness=record and record.source_harness,
            source_session_id=brief.source_session_id,
            carry=record and record.carry,
            bytes=len(brief.text.encode(errors="replace")),
            expires_at=datetime.fromtimestamp(expires_at, UTC),
        )
        for _, brief, expires_at in files
        if harness in (None, harness_name(brief.runtime))
        if not project or is_same_project(brief.project, project)
        for record in [records.get(brief.brief_id)]
    ]
    return sorted(found, key=lambda each: each.expires_at, reverse=True)


def with_warnings(briefs: list[WaitingBrief], check_hooks: HookCheck) -> list[WaitingBrief]:
    """Check, for each brief, whether a hook would deliver it now."""
    return [
        msgspec.structs.replace(
            each,
            warnings=delivery_warnings(
                check_hooks, each.target_harness, each.project, each.directory or each.project
            ),
        )
        for each in briefs
    ]


def withdraw(brief_id: str) -> WaitingBrief:
    """Keep a hook from delivering the brief, and return it. Its file and its record stay."""
    brief = next((each for each in waiting_briefs() if each.brief_id == brief_id), None)
    try:
        if brief and armed.remove(brief_id):
            return brief
    except OSError as error:
        raise cannot_write(Path(armed_folder()), error) from error
    raise BeaconError(
        f'no brief with the id "{brief_id}" is waiting. It may have been delivered, replaced or '
        "withdrawn, or have expired. `beacon handoff armed` lists those that wait."
    )

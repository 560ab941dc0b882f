"""Exports a brief to a file or to a hook. The command and the dashboard both call this."""

from pathlib import Path
from typing import Literal, NamedTuple

from ...core.config.settings import Carry
from ..brief.document import Brief
from ..delivery.arm import HookCheck, arm, warnings_for
from .brief_files import save, save_in_project
from .briefing import Briefing
from .issued_briefs import record

Delivery = Literal["file", "hook"]


class Exported(NamedTuple):
    brief: Brief
    path: Path
    warnings: list[str]


def export_brief(
    briefing: Briefing,
    carry: Carry | None,
    delivery: Delivery,
    check_hooks: HookCheck,
    *,
    in_project: bool = False,
    output_dir: Path | None = None,
) -> Exported:
    """Write the session's brief, and record that it was issued."""
    brief, session = briefing.brief(carry), briefing.entry
    if delivery == "hook":
        warnings = warnings_for(briefing, check_hooks)
        return Exported(brief, arm(briefing, brief, is_hook_ready=not warnings), warnings)
    if in_project:
        path = save_in_project(brief, session.directory, briefing.config.handoff.file_name)
    else:
        path = save(brief, session, output_dir)
    record(briefing, brief, "file", path)
    return Exported(brief, path, [])

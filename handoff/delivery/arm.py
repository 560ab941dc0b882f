"""Arms a brief, so that the target's next session in that project starts with it."""

import os
import re
from collections.abc import Callable
from copy import copy
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...core.errors import BeaconError
from ...core.fs.files import cannot_write
from ...core.projects.checkouts import is_same_project, project_of
from ...runtimes.launchers import LAUNCHER_OF, LAUNCHERS
from ...runtimes.registry import BY_HARNESS
from ..brief.document import Brief
from ..brief.markdown import code
from ..export.brief_files import path_for, save
from ..export.briefing import Briefing
from ..export.issued_briefs import record
from . import armed

MAX_BYTES = 8 * 1024

HookCheck = Callable[[str, str | None], list[str]]
"""Takes a harness and a session's folder, and warns if the hooks there might not deliver a brief.

Callers supply it, because only `deploy` knows which hooks are installed, and this package may not
import it.
"""

_MOST_NEEDED = ("Requests", "Open work", "Where it stood", "Before continuing")
# Quoted text may hold headings of its own, so a fenced block is skipped whole.
_FENCED_OR_HEADING = re.compile(r"^(`{3,})text\n.*?\n\1$|^## ([^\n]+)", re.M | re.S)


class HookDelivery(Struct):
    """What a hook would give the agent."""

    text: str
    bytes: int
    is_shortened: bool
    warnings: list[str]
    """Why a hook may not deliver it, and how to fix that."""


def plan_delivery(briefing: Briefing, brief: Brief, check_hooks: HookCheck) -> HookDelivery:
    """Return what arming the brief would deliver, or raise as `arm` would. Nothing is written."""
    warnings = warnings_for(briefing, check_hooks)
    path = path_for(briefing.entry, None)
    text = _text_for_hook(briefing, brief, path)
    return HookDelivery(text, len(text.encode()), not _fits(brief, path), warnings)


def warnings_for(briefing: Briefing, check_hooks: HookCheck) -> list[str]:
    """Return why a hook may not deliver this session's brief, or raise if it cannot be armed."""
    target, project = _hooked_target(briefing.target), _existing_project(briefing)
    return delivery_warnings(check_hooks, target, project, briefing.entry.directory)


def delivery_warnings(
    check_hooks: HookCheck, harness: str, project: str, directory: str | None
) -> list[str]:
    """Return why a new session in `directory` may not get a brief that is armed for `project`."""
    warnings = check_hooks(harness, directory)
    if directory and os.path.isabs(directory):
        if not os.path.isdir(directory):
            if os.path.isabs(project) and not os.path.isdir(project):
                warnings.append(f"{project} no longer exists, so no session can start there.")
        elif not is_same_project(project, project_of(directory) or ""):
            warnings.append(
                f"{directory} no longer belongs to {project}, so a session that starts there will "
                "not get this brief. Start it in a clone of that project."
            )
    return warnings


def arm(briefing: Briefing, brief: Brief, *, is_hook_ready: bool = True) -> Path:
    """Save and arm the brief, and return its path. Add to its notes what the user should know."""
    runtime, session = BY_HARNESS[_hooked_target(briefing.target)].name, briefing.entry
    project = _existing_project(briefing)
    path = save(brief, briefing.entry)
    text = _text_for_hook(briefing, brief, path)
    record(briefing, brief, "hook", path)
    waiting = armed.Armed(brief.id, runtime, project, session.id, text, directory=session.directory)
    try:
        replaced = armed.put(waiting)
    except OSError as error:
        raise cannot_write(Path(armed.armed_folder()), error) from error
    brief.notes.append(
        f"The next new `{runtime}` session in {project} starts with this brief, if it starts "
        f"within {armed.LIFETIME_MINUTES} minutes"
        + ("." if is_hook_ready else " and you first do what the warning says.")
    )
    brief.notes += [f"It replaces the brief {older}, which was waiting." for older in replaced]
    return path


def _existing_project(briefing: Briefing) -> str:
    """Return the session's project, or raise if no session can start in it."""
    project = briefing.project
    # A project that is named by its remote may have other worktrees, or clones.
    if not project or (Path(project).is_absolute() and not Path(project).is_dir()):
        raise BeaconError(
            f"the session's directory ({briefing.entry.directory or 'unknown'}) does not exist, so "
            "no session can start there. Use `beacon handoff resume --cwd DIR`, or --deliver file."
        )
    return project


def _hooked_target(target: str | None) -> str:
    """Return the target, or raise if a hook cannot deliver a brief to it."""
    names = {
        each.harness: BY_HARNESS[each.harness].name for each in LAUNCHERS if each.has_hook_lane
    }
    if not target:
        raise BeaconError(f"--deliver hook needs a target. Add --to {'|'.join(names.values())}.")
    if target in names:
        return target
    launch = [f"launch (`beacon handoff resume --agent {target}`)"] * (target in LAUNCHER_OF)
    lanes = ", ".join(["file (--deliver file)", *launch, "mcp (`beacon mcp`)"])
    raise BeaconError(f"{target} has no hook lane. Its lanes are: {lanes}.")


def _text_for_hook(briefing: Briefing, brief: Brief, path: Path) -> str:
    """Return as much of the brief as a hook may print, and a pointer to the whole file."""
    room = _room(path)
    text = brief.text if _fits(brief, path) else _rewrite_smaller(briefing, brief, room)
    kept = brief.text[: brief.text.index("\n## ") + 1]
    for section in _most_needed_first(text):
        if len((kept + section).encode()) <= room + 1:
            kept += section
    return kept + _pointer(path)


def _pointer(path: Path) -> str:
    return (
        "## The whole brief\n\nThe text above may be shortened. Read "
        f"{code(str(path), MAX_BYTES // 4)} before you continue.\n"
    )


def _room(path: Path) -> int:
    """Return how many bytes a hook can carry beside the pointer to that file."""
    return MAX_BYTES - len(_pointer(path).encode()) - 1


def _fits(brief: Brief, path: Path) -> bool:
    return len(brief.text.encode()) <= _room(path)


def _rewrite_smaller(briefing: Briefing, brief: Brief, room: int) -> str:
    """Write the brief again, with `room` as its size limit."""
    narrow = copy(briefing)
    narrow.config = replace(
        briefing.config, handoff=replace(briefing.config.handoff, max_bytes=room)
    )
    is_whole = brief.carry in ("full", "full_cache")
    return narrow.brief("distilled_tail" if is_whole else brief.carry).text


def _most_needed_first(text: str) -> list[str]:
    """Split the brief into its sections, and return them with the most needed first."""
    headings = [match for match in _FENCED_OR_HEADING.finditer(text) if match[2]]
    ends = [*(match.start() for match in headings[1:]), len(text)]
    ranked = sorted(
        (
            _MOST_NEEDED.index(match[2]) if match[2] in _MOST_NEEDED else len(_MOST_NEEDED),
            match.start(),
            end,
        )
        for match, end in zip(headings, ends, strict=True)
    )
    return [text[start:end].rstrip("\n") + "\n\n" for _, start, end in ranked]

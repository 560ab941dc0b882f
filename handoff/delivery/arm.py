"""Arms a brief, so that the target's next session in that project starts with it."""

import re
from copy import copy
from pathlib import Path

from msgspec.structs import replace

from ...core.errors import BeaconError
from ...core.fs.files import cannot_write
from ...runtimes.launchers import LAUNCHER_OF, LAUNCHERS
from ...runtimes.registry import BY_HARNESS
from ..brief.document import Brief
from ..brief.markdown import code
from ..export.brief_files import save
from ..export.briefing import Briefing
from ..export.issued_briefs import record
from . import armed

MAX_BYTES = 8 * 1024

_MOST_NEEDED = ("Requests", "Open work", "Where it stood", "Before continuing")
# Quoted text may hold headings of its own, so a fenced block is skipped whole.
_FENCED_OR_HEADING = re.compile(r"^(`{3,})text\n.*?\n\1$|^## ([^\n]+)", re.M | re.S)


def arm(briefing: Briefing, brief: Brief) -> Path:
    """Save and arm the brief, and return its path. Add to its notes what the user should know."""
    runtime, directory = _hooked_runtime(briefing.target), briefing.entry.directory
    project = briefing.project
    # A project that is named by its remote may have other worktrees, or clones.
    if not project or (Path(project).is_absolute() and not Path(project).is_dir()):
        raise BeaconError(
            f"the session's directory ({directory or 'unknown'}) does not exist, so no session "
            "can start there. Use `beacon handoff resume --cwd DIR`, or --deliver file."
        )
    path = save(brief, briefing.entry)
    text = _text_for_hook(briefing, brief, path)
    record(briefing, brief, "hook", path)
    try:
        replaced = armed.put(armed.Armed(brief.id, runtime, project, briefing.entry.id, text))
    except OSError as error:
        raise cannot_write(Path(armed.armed_folder()), error) from error
    brief.notes.append(
        f"The next new `{runtime}` session in {project} starts with this brief, if it starts "
        f"within {armed.LIFETIME_MINUTES} minutes."
    )
    brief.notes += [f"It replaces the brief {older}, which was waiting." for older in replaced]
    return path


def _hooked_runtime(target: str | None) -> str:
    """Return the target's runtime name, or raise if a hook cannot deliver a brief to it."""
    names = {
        each.harness: BY_HARNESS[each.harness].name for each in LAUNCHERS if each.has_hook_lane
    }
    if not target:
        raise BeaconError(f"--deliver hook needs a target. Add --to {'|'.join(names.values())}.")
    if target in names:
        return names[target]
    launch = [f"launch (`beacon handoff resume --agent {target}`)"] * (target in LAUNCHER_OF)
    lanes = ", ".join(["file (--deliver file)", *launch, "mcp (`beacon mcp`)"])
    raise BeaconError(f"{target} has no hook lane. Its lanes are: {lanes}.")


def _text_for_hook(briefing: Briefing, brief: Brief, path: Path) -> str:
    """Return as much of the brief as a hook may print, and a pointer to the whole file."""
    pointer = (
        "## The whole brief\n\nThe text above may be shortened. Read "
        f"{code(str(path), MAX_BYTES // 4)} before you continue.\n"
    )
    room = MAX_BYTES - len(pointer.encode()) - 1
    text = (
        brief.text if len(brief.text.encode()) <= room else _rewrite_smaller(briefing, brief, room)
    )
    kept = brief.text[: brief.text.index("\n## ") + 1]
    for section in _most_needed_first(text):
        if len((kept + section).encode()) <= room + 1:
            kept += section
    return kept + pointer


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

"""Reports which of Beacon's hooks are installed, and whether they would deliver a brief."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from ..core.errors import BeaconError
from ..core.fs.layout import beacon_home
from ..core.projects.checkouts import worktree_of
from ..deploy.capture.agents import AGENTS, Agent, chosen
from ..deploy.capture.hook_entries import hook_entries
from ..deploy.capture.inspection import Part, inspect
from ..deploy.capture.manage import HOOK_KINDS
from ..deploy.capture.piece import Piece, Place
from ..deploy.capture.plan import FileChanges

_INSTALL = "Run `beacon endpoint install` before you start the session."


def installed_hooks(agents: str, level: str) -> list[Part]:
    """Return the state of the hooks and plugins of `agents`: "auto", "all" or a list of names."""
    harnesses = {agent.runtime.harness for agent in chosen(agents)}
    return [p for p in inspect(level) if p.harness in harnesses and p.kind in HOOK_KINDS]


def hook_warnings(harness: str, directory: str | None) -> list[str]:
    """Return a warning if no hook might deliver a brief to a session that starts in `directory`."""
    plan = FileChanges()
    candidates = [
        (piece, place)
        for agent in AGENTS
        if agent.runtime.harness == harness
        for place in _places(agent, directory)
        for piece in agent.pieces
        if piece.kind == "hooks"
    ]
    problems: list[str] = []
    for piece, place in candidates:
        try:
            state, problem = piece.check(plan, place)
        except BeaconError as error:
            state, problem = None, str(error)
        if state == "absent":
            continue
        path = place.folder / piece.file
        if state == "broken":
            problem = f"{(problem or '').rstrip('.')}. {_how_to_reinstall(place)}"
        problem = (
            problem
            or _why_disabled(plan, [each.folder / piece.file for _, each in candidates])
            or _why_another_beacon_runs(plan, piece, place)
        )
        if not problem:
            return []
        problems.append(f"the hooks in {path} may not deliver this brief: {problem}")
    missing = f"Beacon's hooks are not installed for {harness}, so nothing will deliver this brief."
    return problems[:1] or [f"{missing} {_INSTALL}"]


def _places(agent: Agent, directory: str | None) -> list[Place]:
    """Return where the agent has settings for that folder: the user's, and then the project's."""
    user = agent.place()
    is_present = directory and os.path.isabs(directory) and os.path.isdir(directory)
    folders = dict.fromkeys(filter(None, (worktree_of(directory), directory) if is_present else ()))
    return [user, *(user._replace(folder=Path(each, agent.project_folder)) for each in folders)]


def _how_to_reinstall(place: Place) -> str:
    if place.folder == place.user_folder:
        return _INSTALL
    return f"Run `beacon endpoint hooks install --level project` in {place.folder.parent}."


def _why_disabled(plan: FileChanges, paths: list[Path]) -> str | None:
    """Say which settings turn off the hooks of every file. The later paths override the earlier."""
    users, *projects = paths
    # Claude Code lets a project's `settings.local.json` override its `settings.json`.
    ordered = [users, *projects, *(path.with_suffix(".local.json") for path in projects)]
    for path in reversed(ordered):
        try:
            is_disabled = plan.settings(path).get("disableAllHooks")
        except BeaconError:
            return f"{path} may turn them off, and cannot be read as JSON. Fix that file."
        if is_disabled is not None:
            reason = f"disableAllHooks is set in {path}, so no hook runs. Remove that setting."
            return reason if is_disabled is True else None
    return None


def _why_another_beacon_runs(plan: FileChanges, piece: Piece, place: Place) -> str | None:
    """Say so if the hooks were installed with another `BEACON_HOME`, where no brief will be."""
    for hook in hook_entries(plan.settings(place.folder / piece.file)):
        line = str(hook.handler.get("command"))
        if line.startswith("BEACON_HOME=") and "/beacon-hook" in line:
            with suppress(ValueError):
                folder = shlex.split(line)[0].partition("=")[2]
                if os.path.realpath(folder) != os.path.realpath(beacon_home()):
                    return (
                        f"they look for briefs in {folder}, not in {beacon_home()}. "
                        f"{_how_to_reinstall(place)}"
                    )
    return None

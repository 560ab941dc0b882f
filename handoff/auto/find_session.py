"""Finds the session that a `beacon handoff auto` command refers to."""

import os
import re

from ...core.errors import BeaconError
from ...runtimes.base.auto_handoff import AutoHandoff
from ...sync.catalog import Catalog
from ..export.history_loader import load_history
from .agents import AGENTS
from .session import AutoSession

_MAX_SESSIONS = 30


def sessions_meant(catalog: Catalog, wanted: str | None) -> list[AutoSession]:
    """Return the named session, or the one whose shell this is.

    If there is neither, return this worktree's sessions, or else its project's, newest first.
    """
    if wanted is not None:
        harness, session_id = catalog.resolve(wanted)
        for agent in AGENTS.values():
            if agent.harness == harness:
                return [_session(catalog, agent, session_id)]
        raise BeaconError(
            f"{session_id} is a {harness} session, and this command is for {', '.join(AGENTS)}. "
            "In Claude Code, type /auto-handoff."
        )
    for agent in AGENTS.values():
        for name in agent.session_variables:
            if re.fullmatch(r"[\w-]+", session_id := os.environ.get(name, "")):
                return [_session(catalog, agent, session_id)]
    here = catalog.here()
    for is_near in (here.shares_worktree, here.shares_project):
        if found := [
            _session(catalog, agent, entry.id)
            for agent in AGENTS.values()
            for entry in catalog.entries(harness=agent.harness, where=is_near, limit=_MAX_SESSIONS)
        ]:
            return found
    raise BeaconError(
        f"there is no {' or '.join(AGENTS)} session in {here.project}. "
        "Run this in the session's project, or name it with --session."
    )


def directory_of(catalog: Catalog, session: AutoSession) -> str:
    """Return the session's working directory, or else the current one."""
    history = session.transcript and load_history(catalog, (session.agent.harness, session.id))
    return (history and history.session.directory) or os.getcwd()


def _session(catalog: Catalog, agent: AutoHandoff, session_id: str) -> AutoSession:
    files = catalog.sources(agent.harness).get((agent.harness, session_id), [])
    # A file's name starts with the time at which it was created.
    newest = max((file.path for file in files), key=os.path.basename, default=None)
    return AutoSession(agent, session_id, newest)

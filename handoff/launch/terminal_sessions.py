"""Finds the session that runs in each of the server's terminals, and how to reopen it."""

import os
from collections.abc import Sequence
from contextlib import suppress

from ...core.errors import BeaconError
from ...core.model.times import CLOCK_SLACK, as_utc
from ...runtimes.registry import BY_HARNESS
from ...store import Database, reading
from ...store.brief_uses import brief_uses
from ...store.queries import cache
from ...sync.catalog import Catalog
from ...terminal.program import TerminalInfo
from ...terminal.session_starts import forget_session_starts, started_session
from ..export.briefing import Briefing
from .plan import Launch, LaunchPlan


def sessions_held(terminals: Sequence[TerminalInfo]) -> dict[str, str]:
    """Return the session id of each terminal, by the terminal's id.

    What a hook reported is preferred. If the store is busy, the other terminals are left out.
    """
    agents = [info for info in terminals if info.kind != "install"]
    held = {info.id: found for info in agents if (found := _known_session(info))}
    if unmatched := [info for info in agents if info.id not in held]:
        with suppress(BeaconError), reading() as database:
            _match_by_briefs(database, unmatched, held)
            _match_by_place_and_time(database, [a for a in unmatched if not a.brief_id], held)
    return held


def plan_to_reopen(info: TerminalInfo) -> LaunchPlan | None:
    """Return a plan that reopens the session of a terminal that is gone, if its runtime can."""
    catalog = Catalog()
    session_id = sessions_held([info]).get(info.id)
    if not session_id:
        newest = catalog.entries(harness=info.harness, folders=[info.directory], limit=1)
        since = info.started_at - CLOCK_SLACK
        session_id = next((e.id for e in newest if e.updated_at and e.updated_at >= since), None)
    forget_session_starts(info.id)
    with suppress(BeaconError):
        briefing = session_id and Briefing(catalog, session_id, harness=info.harness)
        if briefing and (plan := Launch(briefing, cwd=info.directory).plan).mode == "native":
            return plan
    return None


def _known_session(info: TerminalInfo) -> str | None:
    """Return the session that a hook saw start in the terminal, or the one that it reopened."""
    runtime = BY_HARNESS.get(info.harness)
    return (started_session(info.id, runtime.name) if runtime else None) or info.session_id


def _match_by_briefs(
    database: Database, unmatched: list[TerminalInfo], held: dict[str, str]
) -> None:
    """Match each terminal to the session that used its brief."""
    session_of_brief: dict[tuple[str | None, str], str] = {
        (use.brief_id, use.harness): use.session_id for use in brief_uses(database)
    }
    held |= {
        a.id: session_id
        for a in unmatched
        if (session_id := session_of_brief.get((a.brief_id, a.harness)))
    }


def _match_by_place_and_time(
    database: Database, unmatched: list[TerminalInfo], held: dict[str, str]
) -> None:
    """Match a session to a terminal, where only that one terminal can have started it."""
    rows = cache.sessions(database).values() if unmatched else ()
    for row in sorted(rows, key=lambda row: row["started_at"]):
        possible = [
            info
            for info in unmatched
            if info.id not in held
            and info.harness == row["harness"]
            and as_utc(row["started_at"]) >= info.started_at - CLOCK_SLACK
            and os.path.realpath(info.directory) == os.path.realpath(row["directory"] or "/")
        ]
        is_free = row["relation"] != "subagent" and row["session_id"] not in held.values()
        if is_free and len(possible) == 1:
            held[possible[0].id] = row["session_id"]

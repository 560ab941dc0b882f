"""Which session each of the server's terminals holds, and the way back into one."""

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
    """By each terminal's id. A hook knows best; a store that is held just gives no answer."""
    agents = [about for about in terminals if about.kind != "install"]
    held = {about.id: found for about in agents if (found := _told(about))}
    if untied := [about for about in agents if about.id not in held]:
        with suppress(BeaconError), reading() as database:
            _tie_by_briefs(database, untied, held)
            _tie_by_place_and_time(database, [a for a in untied if not a.brief_id], held)
    return held


def reopening(about: TerminalInfo) -> LaunchPlan | None:
    """How to get back into the session of a terminal that is gone, if its runtime can do that."""
    catalog = Catalog()
    session_id = sessions_held([about]).get(about.id)
    if not session_id:
        newest = catalog.entries(harness=about.harness, folders=[about.directory], limit=1)
        since = about.started_at - CLOCK_SLACK
        session_id = next((e.id for e in newest if e.updated_at and e.updated_at >= since), None)
    forget_session_starts(about.id)
    with suppress(BeaconError):
        briefing = session_id and Briefing(catalog, session_id, harness=about.harness)
        if briefing and (plan := Launch(briefing, cwd=about.directory).plan).mode == "native":
            return plan
    return None


def _told(about: TerminalInfo) -> str | None:
    runtime = BY_HARNESS.get(about.harness)
    return (started_session(about.id, runtime.name) if runtime else None) or about.session_id


def _tie_by_briefs(database: Database, untied: list[TerminalInfo], held: dict[str, str]) -> None:
    takers: dict[tuple[str | None, str], str] = {
        (use.brief_id, use.harness): use.session_id for use in brief_uses(database)
    }
    held |= {a.id: taker for a in untied if (taker := takers.get((a.brief_id, a.harness)))}


def _tie_by_place_and_time(
    database: Database, untied: list[TerminalInfo], held: dict[str, str]
) -> None:
    """Only where one terminal alone can have begun the session."""
    rows = cache.sessions(database).values() if untied else ()
    for row in sorted(rows, key=lambda row: row["started_at"]):
        possible = [
            about
            for about in untied
            if about.id not in held
            and about.harness == row["harness"]
            and as_utc(row["started_at"]) >= about.started_at - CLOCK_SLACK
            and os.path.realpath(about.directory) == os.path.realpath(row["directory"] or "/")
        ]
        is_free = row["relation"] != "subagent" and row["session_id"] not in held.values()
        if is_free and len(possible) == 1:
            held[possible[0].id] = row["session_id"]

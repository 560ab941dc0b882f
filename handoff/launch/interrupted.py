"""Works out what can be reopened for a terminal that ended with its server."""

import os
from datetime import datetime

import msgspec

from ...core.errors import BeaconError
from ...core.model.times import CLOCK_SLACK
from ...sync.catalog import Catalog, Entry
from ...terminal.records import Record, all_records
from ..export.briefing import Briefing
from .plan import Launch, LaunchPlan
from .terminal_sessions import hooked_session, sessions_of_briefs

_MAX_CANDIDATES = 9


class Offer(msgspec.Struct):
    """An interrupted terminal, with its session or else the sessions that it may have had."""

    id: str
    harness: str
    directory: str
    started_at: datetime
    session_id: str | None
    """The session for which there was evidence."""
    session: Entry | None
    """That session, if the agent has saved it."""
    candidates: list[Entry]


def offer_for(record: Record, catalog: Catalog) -> Offer:
    session_id = _known_session(record)
    return Offer(
        record.id,
        record.harness,
        record.directory,
        record.started_at,
        session_id,
        catalog.entry((record.harness, session_id)) if session_id else None,
        [] if session_id else _candidates(record, catalog),
    )


def plan_to_reopen(offer: Offer, session: Entry) -> LaunchPlan:
    """Return the plan that reopens the offer's session, or the candidate that the user chose."""
    briefing = Briefing(Catalog(), session.id, harness=offer.harness)
    # The agent may have moved to another folder, such as a worktree, to begin the session.
    has_its_folder = session.directory and os.path.isdir(session.directory)
    plan = Launch(briefing, cwd=None if has_its_folder else offer.directory).plan
    if plan.mode != "native":
        raise BeaconError(
            f"cannot reopen {session.id}: {plan.why}. "
            f"To continue from a brief: beacon handoff resume {session.id}"
        )
    return plan


def _known_session(record: Record) -> str | None:
    known = record.session_id or hooked_session(record.id, record.harness)
    if known or not record.brief_id:
        return known
    brief = (record.brief_id, record.harness)
    return sessions_of_briefs([brief]).get(brief)


def _candidates(record: Record, catalog: Catalog) -> list[Entry]:
    """Return the folder's sessions that changed since the terminal began, but not another's."""
    taken = {(other.harness, other.session_id) for other in all_records()}
    since = record.started_at - CLOCK_SLACK
    newest = catalog.entries(
        harness=record.harness, folders=[record.directory], limit=_MAX_CANDIDATES + len(taken)
    )
    return [
        entry
        for entry in newest
        if entry.updated_at and entry.updated_at >= since and not entry.host
        if (entry.harness, entry.id) not in taken
    ][:_MAX_CANDIDATES]

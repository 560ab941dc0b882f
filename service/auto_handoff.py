"""Carries out the `beacon handoff auto` commands on the session that the user means."""

from typing import NamedTuple

from ..handoff.auto.find_session import directory_of, sessions_meant
from ..handoff.auto.session import AutoStatus
from ..sync.catalog import Catalog


class SavedHandoff(NamedTuple):
    session_id: str
    note_path: str | None
    pickup_command: str | None


def auto_handoff_status(catalog: Catalog, session_id: str | None) -> AutoStatus:
    return sessions_meant(catalog, session_id)[0].status()


def save_handoff_now(catalog: Catalog, session_id: str | None) -> SavedHandoff:
    session = sessions_meant(catalog, session_id)[0]
    window = session.save_now(directory_of(catalog, session))
    return SavedHandoff(session.id, window.note, window.pickup)


def unblock_tools(catalog: Catalog, session_id: str | None) -> str:
    """Unblock a session's tools, and return its id. Of several, prefer the newest that is stuck."""
    sessions = sessions_meant(catalog, session_id)
    stuck = (each for each in sessions if (s := each.status()).blocked or s.state == "writing")
    session = next(stuck, sessions[0]) if len(sessions) > 1 else sessions[0]
    session.unblock()
    return session.id

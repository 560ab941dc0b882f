"""The ids that were forgotten. They lie beside the store, so that they outlast a restore."""

from pathlib import Path

from ..core.fs.atomic import beacon_home
from ..core.fs.state import State, load_state, save_state
from ..core.model.event import Session, SessionKey


class Forgotten(State):
    sessions: set[SessionKey] = set()
    briefs: set[str] = set()
    """Those that told of these sessions. A later session that read one shows its text."""
    unfinished: set[SessionKey] = set()
    """Those whose text may still be somewhere, because forgetting them was cut short."""

    @classmethod
    def load(cls) -> "Forgotten":
        return load_state(_path(), cls)

    def covers(self, session: Session) -> bool:
        """Also a subagent that a forgotten session started afterwards."""
        return not self.sessions.isdisjoint((session.key, session.owner))

    def save(self) -> None:
        save_state(_path(), self)


def _path() -> Path:
    return beacon_home() / "forgotten.json"

"""The ids that were forgotten. They lie beside the store, so that they outlast a restore."""

from ..core.fs.layout import forgotten_path
from ..core.fs.state import RecordFile, load_state, save_state
from ..core.model.event import Session, SessionKey


class Forgotten(RecordFile, kw_only=True):
    version: int = 1
    sessions: set[SessionKey] = set()
    briefs: set[str] = set()
    """Those that told of these sessions. A later session that read one shows its text."""
    unfinished: set[SessionKey] = set()
    """Those whose text may still be somewhere, because forgetting them was cut short."""

    @classmethod
    def load(cls) -> "Forgotten":
        return load_state(forgotten_path(), cls)

    def covers(self, session: Session) -> bool:
        """Also a subagent that a forgotten session started afterwards."""
        return not self.sessions.isdisjoint((session.key, session.owner))

    def save(self) -> None:
        save_state(forgotten_path(), self)

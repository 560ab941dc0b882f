"""Keep the ids of forgotten sessions in a file beside the store, so that they survive a restore."""

from ..core.fs.layout import forgotten_path
from ..core.fs.state import RecordFile, load_state, save_state
from ..core.model.event import Session, SessionKey


class Forgotten(RecordFile, kw_only=True):
    """The file that lists what `beacon forget` has removed."""

    version: int = 1
    sessions: set[SessionKey] = set()
    briefs: set[str] = set()
    """The ids of these sessions' briefs. A later session that read one has its text in a row."""
    unfinished: set[SessionKey] = set()
    """The sessions whose text may still be on disk, because forgetting them was interrupted."""

    @classmethod
    def load(cls) -> "Forgotten":
        return load_state(forgotten_path(), cls)

    def covers(self, session: Session) -> bool:
        """Return whether the session is forgotten, or is a subagent of a forgotten session."""
        return not self.sessions.isdisjoint((session.key, session.owner))

    def save(self) -> None:
        save_state(forgotten_path(), self)

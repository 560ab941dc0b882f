"""Find the briefs of forgotten sessions among the outputs of the sessions that read them.

`forget` notes the ids of the briefs that this machine wrote. A brief that another machine wrote has
no record here, so it is recognised by its text, which names its sessions.
"""

from .database import Database
from .issued_briefs import recorded_ids
from .tombstone_backup import Forgotten


def is_forgotten_brief(forgotten: Forgotten, brief_id: str | None, output: str | None) -> bool:
    """Return whether an event's output is the brief of a forgotten session."""
    if not (brief_id and output):
        return False
    return brief_id in forgotten.briefs or (
        any(f"`{session_id}`" in output for _, session_id in forgotten.sessions)
        and brief_id not in recorded_ids()
    )


def forgotten_briefs_in(database: Database, table: str, forgotten: Forgotten) -> list[str]:
    """Return the ids of the briefs whose text must be removed from the outputs in this table."""
    if not forgotten.sessions:
        return list(forgotten.briefs)
    rows = database.run(
        f"SELECT brief_id, output FROM {table} WHERE brief_id IS NOT NULL AND output IS NOT NULL"
    )
    found = {id_ for id_, output in rows if is_forgotten_brief(forgotten, id_, output)}
    return list(forgotten.briefs | found)

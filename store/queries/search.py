"""Search the stored prompts, messages, commands and file paths for a text."""

import re
from datetime import datetime

from ...core.model.times import to_store_time
from ..database import Database, Row

_CONTEXT_CHARACTERS = 60


def search(
    database: Database,
    text: str,
    *,
    harness: str | None = None,
    directory: str | None = None,
    since: datetime | None = None,
    limit: int = 20,
) -> list[Row]:
    """Return the events that contain `text`, ignoring case, newest first."""
    rows = database.rows(
        """
        WITH found AS (
            SELECT
                event_id, timestamp, position, harness, session_id, directory, action, call_id,
                coalesce(prompt_text, message_text, command, file_path) AS text
            FROM facts
            WHERE action NOT IN ('agent.reasoning', 'token.usage')
                AND contains(lower(text), lower($text))
                AND timestamp >= $since
                AND harness = coalesce($harness, harness)
                AND ($folder IS NULL OR starts_with(directory || '/', $folder))
            -- A tool call is shown by its result, or by its start if it never ended.
            QUALIFY action <> 'tool.invoked'
                OR bool_and(action = 'tool.invoked') OVER (
                    PARTITION BY harness, session_id, call_id
                )
            ORDER BY timestamp DESC, position DESC
            LIMIT $limit
        )
        SELECT event_id, timestamp, harness, session_id, title, found.directory, action, text
        FROM found JOIN internal.sessions USING (harness, session_id)
        ORDER BY timestamp DESC, position DESC
        """,
        text=text,
        harness=harness,
        folder=directory and f"{directory.rstrip('/')}/",
        since=to_store_time(since),
        limit=limit or None,
    )
    for row in rows:
        row["context"] = _in_context(row.pop("text"), text)
    return rows


def _in_context(whole: str, text: str) -> str:
    """Return the first match in `whole`, with a little of the text on either side."""
    found = re.search(re.escape(text), whole, re.IGNORECASE)
    start, end = found.span() if found else (0, 0)
    start, end = max(start - _CONTEXT_CHARACTERS, 0), end + _CONTEXT_CHARACTERS
    return f"{'…' if start else ''}{whole[start:end]}{'…' if end < len(whole) else ''}"

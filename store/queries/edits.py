"""Fetch the edits, commands and prompts with which `beacon blame` compares a commit."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime

from ...core.model.event import SessionKey
from ..database import Database, Row
from ..events import with_command

_COLUMNS = "event_id, timestamp, position, harness, session_id, project, repository"
_EDITS = f"""SELECT {_COLUMNS}, file_path, file_operation, diff FROM facts
    WHERE action = 'file.modified' AND file_path IS NOT NULL AND timestamp <= $until"""


def edits_of_files(database: Database, names: Collection[str], until: datetime) -> list[Row]:
    """Return the changes to the files that have one of these names, in any folder."""
    return database.rows(
        # Unlike a join, this filter runs in the scan, so that fewer diffs are decompressed.
        f"{_EDITS} AND list_contains(string_split($names, '/'), parse_filename(file_path))",
        names="/".join(names),
        until=until,
    )


def edits_with_words(
    database: Database, lines: Collection[str], since: datetime, until: datetime
) -> list[Row]:
    """Return the changes whose diff has the words of one of these lines, in any format."""
    phrases = {r"\W+".join(re.findall(r"\w+", line, re.ASCII)) for line in lines} - {""}
    if not phrases:
        return []
    return database.rows(
        f"{_EDITS} AND timestamp >= $since AND regexp_matches(diff, $pattern)",
        pattern="|".join(phrases),
        since=since,
        until=until,
    )


def here_documents(database: Database, since: datetime, until: datetime) -> Iterator[Row]:
    """Yield the commands that may have a here-document."""
    rows = database.rows(
        f"""SELECT {_COLUMNS} FROM facts
        WHERE action = 'command.executed' AND timestamp BETWEEN $since AND $until
            AND contains(command, '<<')""",
        since=since,
        until=until,
    )
    return with_command(database, rows)


def commit_commands(database: Database, since: datetime, until: datetime) -> Iterator[Row]:
    """Yield the commands that may have made a commit, oldest first."""
    rows = database.rows(
        f"""SELECT {_COLUMNS}, coalesce(output, '') AS output, failed FROM facts
        WHERE action = 'command.executed' AND timestamp BETWEEN $since AND $until
            AND (command LIKE '%git% commit%' OR command LIKE '%git% revert%')
        ORDER BY timestamp""",
        since=since,
        until=until,
    )
    return with_command(database, rows)


def prompts_of(database: Database, session: SessionKey) -> list[Row]:
    """Return the session's prompts, oldest first."""
    rows = database.rows(
        """SELECT timestamp, position, prompt_text FROM facts
        WHERE action = 'prompt.submitted' AND harness = $harness AND session_id = $session_id""",
        harness=session[0],
        session_id=session[1],
    )
    # DuckDB has no room to sort long text.
    return sorted(rows, key=lambda row: (row["timestamp"], row["position"]))


def subagent_parents(database: Database) -> dict[SessionKey, SessionKey]:
    """Return the session that spawned each subagent, where the store has that session."""
    rows = database.run(
        """SELECT harness, child.session_id, parent_session_id
        FROM internal.sessions AS child
        WHERE relation = 'subagent' AND (harness, parent_session_id) IN (
            SELECT (harness, session_id) FROM internal.sessions
        )"""
    )
    return {(harness, child): (harness, parent) for harness, child, parent in rows}

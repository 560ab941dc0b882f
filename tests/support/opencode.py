"""The recorded stores of OpenCode and Kilo, and ways to change them as the programs would."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

RECORDED = Path(__file__).parents[1] / "fixtures/recorded/.local/share"
FIRST = "ses_d542d1f44ffe241IX8Xiz06VBH"


def lay(home, part="opencode/opencode.db"):
    """Copy a recorded file or folder into the home at the path `home`."""
    target = home / ".local/share" / part
    target.parent.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if (RECORDED / part).is_dir() else shutil.copyfile)(RECORDED / part, target)
    return target


def change(database, sql, *values):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(sql, values).fetchall()


def clone(database, count, session_id=FIRST):
    """Add `count` copies of a session, whose ids end in `_0`, `_1` and so on.

    Each one's messages are a millisecond later, since those with equal times are a fork's.
    """
    with closing(sqlite3.connect(database)) as connection, connection:
        for table, owner in (("session", "id"), ("message", "session_id"), ("part", "session_id")):
            names = [column[1] for column in connection.execute(f"PRAGMA table_info({table})")]
            ids = ("id", "session_id", "message_id")
            changed = {name: f"{name} || ?1" for name in ids}
            if table == "message":
                changed["data"] = "json_set(data, '$.time.created', time_created + ?3)"
            values = ", ".join(changed.get(name, name) for name in names)
            connection.executemany(
                f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {owner} = ?2 AND ?3",
                [(f"_{number}", session_id, number + 1) for number in range(count)],
            )

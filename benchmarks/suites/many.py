"""Syncs among 2,000 OpenCode and 2,000 Cline sessions."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from .. import report
from ..programs import BEACON
from ..workspace import ROOT, WORK, Options, progress

PEERS = ()

_SESSIONS = 2000
_RECORDED = ROOT / "tests/fixtures/recorded"
_DATABASE = ".local/share/opencode/opencode.db"
_CLINE = ".cline/data/sessions"


def run(options: Options) -> Iterator[report.Row]:
    home = WORK / "many"
    shutil.rmtree(home, ignore_errors=True)
    progress("copying recorded sessions")
    _copy_opencode(home)
    changed = _copy_cline(home)
    yield report.figure("Cold import", BEACON.seconds(home, "sync"), "s")
    idle = [BEACON.seconds(home, "sync") for _ in range(options.runs)]
    yield report.figure("Sync, nothing new", median(idle), "s", at_most=0.3)
    with closing(sqlite3.connect(home / _DATABASE)) as database, database:
        database.execute(
            """UPDATE part SET data = json_set(data, '$.text', 'A longer text than before, by far.')
            WHERE id = (SELECT max(id) FROM part WHERE data ->> 'type' = 'text')"""
        )
    changed.write_text(changed.read_text() + "\n")
    for harness, counts in json.loads(BEACON.run(home, "sync", "--json"))["runtimes"].items():
        parsed = counts["sessions_changed"]
        measure = f"{harness}: parsed after one of {counts['sessions']:,} changed"
        yield report.Row(measure, str(parsed), target="1", met=parsed == 1)
    shutil.rmtree(home)


def _copy_opencode(home: Path) -> None:
    """Copy the largest recorded OpenCode session under new ids."""
    (home / _DATABASE).parent.mkdir(parents=True)
    shutil.copyfile(_RECORDED / _DATABASE, home / _DATABASE)
    with closing(sqlite3.connect(home / _DATABASE)) as database, database:
        largest = "SELECT session_id FROM part GROUP BY 1 ORDER BY count(*) DESC"
        (model,) = database.execute(largest).fetchone()
        for table, owner in (("session", "id"), ("message", "session_id"), ("part", "session_id")):
            rows = database.execute(f"SELECT * FROM {table} WHERE {owner} = ?", [model])
            is_id = [column[0] in ("id", "session_id", "message_id") for column in rows.description]
            originals = rows.fetchall()
            database.execute(f"DELETE FROM {table}")
            database.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(is_id))})",
                (
                    [f"{v}{number:04d}" if new else v for v, new in zip(row, is_id, strict=True)]
                    for number in range(_SESSIONS)
                    for row in originals
                ),
            )


def _copy_cline(home: Path) -> Path:
    """Copy a recorded Cline session, and return the messages of the last copy."""
    messages = max(
        (_RECORDED / _CLINE).glob("*/[0-9]*.messages.json"), key=lambda p: p.stat().st_size
    )
    model = messages.parent.name
    copy = messages
    for number in range(_SESSIONS):
        own = f"{model}{number:04d}"
        (home / _CLINE / own).mkdir(parents=True)
        for file in (messages.with_name(f"{model}.json"), messages):
            copy = home / _CLINE / own / file.name.replace(model, own)
            copy.write_text(file.read_text().replace(model, own))
    return copy

"""Doctor finds damage anywhere in the store, and commands say how to recover from it."""

import os
import random
import shlex

import duckdb
import pytest

from beacon.core.errors import BeaconError
from beacon.service.checks.store import check_store
from beacon.service.retention.restore import restore
from beacon.store.backups import back_up
from beacon.store.queries.user_sql import query
from tests.support.claude import ClaudeSession
from tests.support.doctor import assert_doctor_passes, failures
from tests.support.store import prompts, sync

HEADER, BLOCK = 4096, 64 << 10


@pytest.fixture
def session(home):
    """A store with several blocks of text."""
    session, chance = ClaudeSession(home), random.Random(1)
    for _ in range(120):
        session.prompt(" ".join(str(chance.random()) for _ in range(300)))
    session.save()
    sync()
    return session


def flipped(content, offset):
    return content[:offset] + bytes([content[offset] ^ 1 << offset % 8]) + content[offset + 1 :]


def every_row(path):
    """Return None if the file does not read."""
    try:
        with duckdb.connect(path, read_only=True) as database:
            tables = database.sql("SELECT schema_name, table_name FROM duckdb_tables()").fetchall()
            return {name: database.sql(f"FROM {'.'.join(name)}").fetchall() for name in tables}
    except duckdb.Error:
        return None


def spoil_the_prompts(store):
    """Damage only the blocks of one column, so that the store still opens."""
    with duckdb.connect(store, read_only=True) as database:
        blocks = database.sql(
            """SELECT DISTINCT block_id FROM pragma_storage_info('events')
            WHERE column_name = 'prompt_text' AND block_id >= 0"""
        ).fetchall()
    content = store.read_bytes()
    for (block,) in blocks:
        content = flipped(content, 3 * HEADER + block * BLOCK + 1000)
    store.write_bytes(content)


def test_doctor_fails_exactly_when_the_rows_do_not_read_back_whole(home, session):
    with duckdb.connect(home.store) as database:
        # The second table keeps the blocks of the first from being cut off when they are freed.
        for name in ("freed", "kept"):
            database.execute(f"CREATE TABLE {name} AS SELECT random() FROM range(100000)")
            database.execute("CHECKPOINT")
        database.execute("DROP TABLE freed")
    good, rows, chance = home.store.read_bytes(), every_row(home.store), random.Random(2)
    offsets = [8, 12, HEADER + 9, 2 * HEADER + 9]
    offsets += [start + chance.randrange(BLOCK) for start in range(3 * HEADER, len(good), BLOCK)]
    verdicts = []
    for content in [*(flipped(good, offset) for offset in offsets), good[: len(good) // 2], good]:
        home.store.write_bytes(content)
        check = next(check_store())
        assert check.status == ("ok" if every_row(home.store) == rows else "fail")
        assert check.status == "ok" or "beacon restore" in check.action
        verdicts.append(check.status)
    assert set(verdicts[4:-2]) == {"ok", "fail"}


def test_commands_that_meet_damage_name_the_newest_backup_which_repairs_it(home, session):
    older, newest = home.path / "z.duckdb", home.path / "new one.duckdb"
    back_up(older)
    os.utime(older, (1, 1))
    back_up(newest)
    restore(older)
    spoil_the_prompts(home.store)
    advice = f"beacon restore {shlex.quote(str(newest))}"
    assert advice in failures(home)
    for command in (
        ["query", "SELECT max(prompt_text) FROM events"],
        ["query", "--snapshot", "copy.duckdb"],
        ["search", "absent"],
        ["show", session.id],
        ["backup", "another.duckdb"],
        ["redact"],
    ):
        assert advice in home.run(*command, code=1).stderr, command
    home.run(*shlex.split(advice)[1:])
    assert_doctor_passes(home)


def test_no_other_fault_is_called_damage(home, session, tmp_path):
    other = home.write("other.duckdb", flipped(home.store.read_bytes(), 20))
    for sql in ("SELECT error('Corrupt database file')", f"FROM read_duckdb('{other}')"):
        with pytest.raises(BeaconError, match="the query failed"):
            query(sql)
    home.store.unlink()
    home.store.symlink_to(tmp_path / "unmounted/beacon.duckdb")
    for attempt in (sync, prompts):
        with pytest.raises(BeaconError, match="cannot open") as refusal:
            attempt()
        assert "beacon restore" not in str(refusal.value)

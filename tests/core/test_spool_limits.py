"""The spool keeps its limits without listing its folder for every payload."""

import fcntl
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from beacon.core.fs import spool
from beacon.core.fs.layout import spool_folder, spool_size_path

WRITER = """
from concurrent.futures import ThreadPoolExecutor
from beacon.core.fs import spool

spool.MAX_ENTRIES, spool.MAX_BYTES, spool._WAIT_SECONDS = {entries}, {size}, 60
with ThreadPoolExecutor(2) as threads:
    puts = [threads.submit(spool.put, "hooks claude", b"0123456789") for _ in range(20)]
print(sum(not put.exception() for put in puts))
"""


def put():
    spool.put("hooks claude", b"0123456789")


def left_by_another_program(home, size):
    """Add an entry as the release does, some time after the last change."""
    entry = home.write(f"{spool_folder()}/1-a-{size}{spool.ENDING}", "")
    later = os.stat(spool_folder()).st_mtime + 1
    os.utime(spool_folder(), (later, later))
    return entry


def test_the_folder_is_listed_only_for_the_first_payload(monkeypatch):
    listings, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listings.append(path) or listdir(path))
    for _ in range(5):
        put()
    assert listings == [spool_folder()]
    assert len(spool.entries()) == 5


@pytest.mark.parametrize(("entries", "size"), [(30, 10_000), (1000, 305)])
def test_writers_at_the_same_time_fill_the_spool_exactly(entries, size):
    command = [sys.executable, "-c", WRITER.format(entries=entries, size=size)]
    with ThreadPoolExecutor(4) as pool:
        accepted = sum(map(int, pool.map(subprocess.check_output, [command] * 4)))
    assert (accepted, len(spool.entries())) == (30, 30)


@pytest.mark.parametrize("earlier_payloads", [0, 2])
def test_entries_that_another_program_adds_or_removes_are_counted(home, earlier_payloads):
    for _ in range(earlier_payloads):
        put()
    entry = left_by_another_program(home, spool.MAX_BYTES - 10 * earlier_payloads - 10)
    put()
    with pytest.raises(spool.SpoolFull):
        put()
    entry.unlink()
    put()
    assert len(spool.entries()) == earlier_payloads + 2


@pytest.mark.parametrize("note", [b"", b"\xff\0", b"1 2", b"1 0 0", b"9" * 500, None])
def test_a_note_that_cannot_be_used_costs_neither_a_payload_nor_the_limit(monkeypatch, note):
    monkeypatch.setattr(spool, "MAX_ENTRIES", 2)
    put()
    path = Path(spool_size_path())
    path.unlink()
    path.mkdir() if note is None else path.write_bytes(note)
    put()
    with pytest.raises(spool.SpoolFull):
        put()


def test_a_hook_does_not_wait_for_ever_for_one_that_is_suspended():
    put()
    with open(spool_size_path(), "r+") as note:
        fcntl.lockf(note, fcntl.LOCK_EX)
        subprocess.run(["beacon-hook", "claude"], input=b"{}", check=True, timeout=30)
    assert len(spool.entries()) == 2

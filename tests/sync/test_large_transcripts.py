"""A large transcript is not read again when it grows, and yet every change to it is noticed."""

import os

import psutil
import pytest

from tests.support.claude import ClaudeSession
from tests.support.store import prompts, rows, sync

PADDING = b'{"type":"file-history-snapshot","snapshot":"' + b"x" * 100_000 + b'"}\n'


def padded(session, megabytes):
    for _ in range(megabytes * 10):
        session.raw(PADDING)
    return session


@pytest.fixture
def session(home):
    """Each prompt's id is its text, so that editing the text gives a new event."""
    session = ClaudeSession(home, "large").user("first", uuid="first")
    padded(session, 6).user("middle", uuid="middle")
    padded(session, 6).user("last", uuid="last").save()
    sync()
    return session


def edit(path, old, new):
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


@pytest.mark.skipif(not hasattr(psutil.Process, "io_counters"), reason="it counts bytes read")
def test_a_new_line_reads_at_most_4_mb_more_than_in_a_small_file(home, session):
    def read_for(each):
        each.prompt("more").save()
        before = psutil.Process().io_counters().read_chars
        assert sync().events_emitted == 1
        return psutil.Process().io_counters().read_chars - before

    small = ClaudeSession(home, "small").prompt("small").save()
    sync()
    *_, usual = read_for(small), read_for(small)
    assert max(read_for(session), read_for(session)) - usual < 4_000_000


@pytest.mark.parametrize(
    ("old", "new", "appends"),
    [
        ("middle", "MIDDLE", False),
        ("middle", "mid", True),
        ("middle", "in the middle", False),
        ("middle", "in the middle", True),
        ("first", "FIRST", True),
        ("last", "LAST", True),
    ],
)
def test_an_edit_in_place_is_noticed_at_once(session, old, new, appends):
    before = session.path.stat()
    edit(session.path, old, new)
    if appends:
        session.prompt("more").save()
    os.utime(session.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    sync()
    assert new in prompts()


def test_a_longer_file_that_is_renamed_over_it_is_checked_whole(session):
    other = session.prompt("more").save().path.with_suffix(".new")
    other.write_bytes(session.path.read_bytes().replace(b"middle", b"MIDDLE"))
    other.rename(session.path)
    sync()
    assert "MIDDLE" in prompts()


@pytest.mark.parametrize("keeps_growing", [False, True])
def test_an_edit_that_hides_behind_a_new_line_is_found_by_later_syncs(session, keeps_growing):
    edit(session.path, "middle", "MIDDLE")
    session.prompt("more").save()
    for _ in range(1 + 6):
        sync()
        if keeps_growing:
            session.prompt("more").save()
    assert "MIDDLE" in prompts()


def test_an_edit_behind_many_new_lines_is_found_though_the_checks_had_passed_it(session):
    session.prompt("more").save()
    for _ in range(1 + 4):
        sync()
    edit(session.path, "middle", "MIDDLE")
    padded(session, 8).save()
    for _ in range(1 + 11):
        sync()
    assert "MIDDLE" in prompts()


def test_the_later_checks_end_and_never_open_the_store(home, session):
    session.prompt("more").save()
    sync()
    cursors, store = home.beacon_folder / "state/claude.json", home.store.stat().st_mtime_ns
    assert [sync().reports[0].sessions_changed for _ in range(6)] == [0] * 6
    saved = cursors.stat().st_ctime_ns
    sync()
    assert (cursors.stat().st_ctime_ns, home.store.stat().st_mtime_ns) == (saved, store)


@pytest.mark.parametrize("command", ["make test", "make TEST"])
def test_a_call_in_the_middle_meets_its_result_as_it_now_reads(session, command):
    result = session.command("make test").records.pop()
    padded(session, 2).save()
    sync()
    edit(session.path, "make test", command)
    session.raw(result).save()
    sync()
    assert rows("select command from facts where action = 'command.executed'") == [(command,)]

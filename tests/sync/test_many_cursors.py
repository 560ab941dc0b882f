"""Cursors that do not fit in one file are saved in parts."""

import json
import shutil

import pytest

from beacon.core.errors import BeaconError
from beacon.core.fs import state
from tests.support.claude import ClaudeSession
from tests.support.store import rows, sync

COUNT = 600


@pytest.fixture
def sessions(home):
    sessions = [ClaudeSession(home, f"s{n:03}").prompt(f"p{n}").save() for n in range(COUNT)]
    sync()
    return sessions


def parts(home):
    return set(home.beacon_folder.glob("state/claude.json.parts/*"))


def changed():
    return sync().reports[0].sessions_changed


def test_a_new_line_replaces_one_part_and_status_sees_them_all(home, sessions):
    before = parts(home)
    sessions[0].prompt("more").save()
    assert (changed(), changed()) == (1, 0)
    assert len(before) > 2
    assert (len(before - parts(home)), len(parts(home) - before)) == (1, 1)
    status = json.loads(home.run("endpoint", "claude", "status", "--json").stdout)
    assert [each["collected"] for each in status["sessions"]] == [True] * COUNT


def test_cursors_that_are_all_in_one_file_are_taken_over(home, sessions):
    main = home.beacon_folder / "state/claude.json"
    cursors = json.loads(main.read_bytes())
    for part in parts(home):
        cursors["sources"] |= json.loads(part.read_bytes())["sources"]
    del cursors["parts"], cursors["unchecked"]
    main.write_text(json.dumps(cursors))
    shutil.rmtree(f"{main}.parts")
    sessions[0].prompt("more").save()
    assert (changed(), changed()) == (1, 0)
    assert parts(home)


def test_a_damaged_part_costs_only_its_own_cursors(home, sessions):
    part = min(parts(home))
    held = json.loads(part.read_bytes())["sources"]
    part.write_text("{")
    next(each for each in sessions if str(each.path) in held).path.unlink()
    assert (changed(), changed()) == (len(held) - 1, 0)
    assert rows("select count(*) from sessions where not source_present") == [(1,)]
    assert not part.exists()


def test_a_save_that_stops_after_a_part_loses_nothing_and_leaves_nothing(
    home, sessions, monkeypatch
):
    def all_but_the_main_file(path, content, replace_file=state.replace_file):
        if path.name == "claude.json":
            raise BeaconError("the disk is full")
        replace_file(path, content)

    count = len(parts(home))
    sessions[0].prompt("more").save()
    with monkeypatch.context() as patch:
        patch.setattr(state, "replace_file", all_but_the_main_file)
        with pytest.raises(BeaconError):
            sync()
    assert (changed(), changed(), len(parts(home))) == (1, 0, count)
    assert rows("select count(*) from facts where prompt_text = 'more'") == [(1,)]


def test_no_part_keeps_a_deleted_source_or_outlives_the_store(home, sessions):
    sessions[0].path.unlink()
    sync()
    assert not any("s000" in part.read_text() for part in parts(home))
    before = parts(home)
    home.store.unlink()
    assert changed() == COUNT - 1
    assert before.isdisjoint(parts(home))

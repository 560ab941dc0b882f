"""Forks that copy their parent's records without saying so."""

import shutil
from itertools import permutations

import pytest

from tests.support.claude import ClaudeSession
from tests.support.rules import UPLOAD, alerted, install
from tests.support.store import column, rows, sync
from tests.support.transcript import marker

SESSIONS = """SELECT session_id, parent_session_id, relation, title, prompts, commands, input_tokens
    FROM sessions ORDER BY 1"""
EVERYTHING = ("SELECT * EXCLUDE (revision, digest) FROM facts", "FROM sessions", "FROM lineage")


def unmarked_fork(parent, name, records=slice(None), **changes):
    fork = ClaudeSession(parent.home, name, start=parent.time)
    for record in parent.records[records]:
        fork.raw(record | {"sessionId": name} | (changes if record["type"] == "user" else {}))
        fork.last_uuid = record["uuid"]
    return fork.wait(minutes=1)


def family(home):
    """The names sort against the order of descent, so that they cannot decide it."""
    parent = ClaudeSession(home, "z").prompt(f"Apples. {marker('codex', 'x')}").command("upload")
    child = unmarked_fork(parent.reply(), "y").prompt("Pears.").reply()
    return parent, child, unmarked_fork(child, "x").prompt("Plums.").reply()


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_order_in_which_the_files_are_synced_does_not_matter(home, order):
    install(home, "uploads", UPLOAD)
    sessions = family(home)
    for index in order:
        sessions[index].save()
        sync()
    assert rows(SESSIONS) == [
        ("x", "y", "fork", "Plums.", 1, 0, 100),
        ("y", "z", "fork", "Pears.", 1, 0, 100),
        ("z", None, None, "Apples.", 1, 1, 100),
    ]
    assert column("SELECT target_session_id FROM handoffs") == ["z"]
    assert alerted("uploads") == ["z"]
    one_by_one = [rows(f"FROM ({question}) ORDER BY ALL") for question in EVERYTHING]
    shutil.rmtree(home.beacon_folder)
    sync()
    assert [rows(f"FROM ({question}) ORDER BY ALL") for question in EVERYTHING] == one_by_one


def test_a_fork_stays_one_when_its_parents_file_is_gone_and_it_is_read_again(home):
    parent, child, _ = family(home)
    parent.save()
    sync()
    parent.path.unlink()
    child.save()
    for _ in range(2):
        sync()
        assert rows(SESSIONS)[0] == ("y", "z", "fork", "Pears.", 1, 0, 100)
        shutil.rmtree(home.beacon_folder / "state")


def test_a_parent_that_goes_on_later_keeps_its_history(home):
    parent, child, _ = family(home)
    parent.save(), child.save()
    sync()
    parent.wait(hours=1).prompt("More apples.").reply().save()
    sync()
    assert rows("SELECT session_id, prompts FROM sessions ORDER BY 1") == [("y", 1), ("z", 2)]


def test_a_second_fork_does_not_turn_the_parent_into_a_fork_of_the_first(home):
    parent, child, _ = family(home)
    parent.save(), child.save()
    sync()
    parent.wait(hours=1).prompt("More apples.").reply().save()
    unmarked_fork(parent, "w").prompt("Walnuts.").reply().save()
    sync()
    assert rows("SELECT session_id, parent_session_id, prompts FROM sessions ORDER BY 1") == [
        ("w", "z", 1),
        ("y", "z", 1),
        ("z", None, 2),
    ]


def test_a_copied_prompts_turn_gives_the_fork_away_when_both_went_on(home):
    parent = ClaudeSession(home, "z").prompt("Apples.").reply()
    fork = unmarked_fork(parent, "y", promptId="first-own")
    fork.user("Pears.").records[-1]["promptId"] = "first-own"
    fork.reply().save()
    parent.wait(hours=1).prompt("More apples.").reply().save()
    sync()
    assert rows("SELECT session_id, prompts FROM sessions ORDER BY 1") == [("y", 1), ("z", 2)]


def test_a_fork_may_copy_only_the_later_part(home):
    parent = ClaudeSession(home, "z").prompt("Apples.").reply().prompt("Quinces.").reply().save()
    unmarked_fork(parent, "y", slice(2, None)).prompt("Pears.").reply().save()
    sync()
    assert rows(SESSIONS)[0] == ("y", "z", "fork", "Pears.", 1, 0, 100)
    started, first_prompt = column(
        "SELECT timestamp FROM facts WHERE session_id = 'y' ORDER BY position LIMIT 2"
    )
    assert started == first_prompt


def test_a_copy_with_nothing_of_its_own_is_settled_again_when_it_goes_on(home):
    parent = ClaudeSession(home, "z").prompt("Apples.").reply().save()
    fork = unmarked_fork(parent, "y").save()
    sync()
    assert column("SELECT input_tokens FROM sessions") == [100]
    fork.prompt("Pears.").reply().save()
    sync()
    assert rows(SESSIONS) == [
        ("y", "z", "fork", "Pears.", 1, 0, 100),
        ("z", None, None, "Apples.", 1, 0, 100),
    ]


def test_sessions_that_say_the_same_at_the_same_time_are_not_copies(home):
    for name in "ab":
        ClaudeSession(home, name).prompt("Review this.").command("make").reply().save()
    sync()
    assert rows("SELECT relation, prompts, input_tokens FROM sessions") == [(None, 1, 100)] * 2

import json
import os
import shutil

import pytest

from beacon.core.fs.layout import state_folder, store_path
from beacon.forward.destinations import jsonl
from beacon.forward.protocol import Rejected
from beacon.store.stamp import Stamp
from tests.support.claude import ClaudeSession
from tests.support.store import column, sync
from tests.support.transcript import marker


def forward(home, more=""):
    home.configure(f'[[forward]]\ntype = "jsonl"\npath = "~/out/runtime.jsonl"\n{more}')


def sent(home):
    files = sorted(home.path.glob("out/runtime.jsonl*"), reverse=True)
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def test_nothing_that_was_said_leaves_by_default(home):
    forward(home)
    session = ClaudeSession(home).title("zebra").prompt(f"zebra {marker('codex', 'earlier')}")
    session.command("/bin/grep zebra", "zebra").command("A=zebra make").write("a.py", "zebra")
    session.mcp("shop", "find", {"q": "zebra"}, "zebra").reply("zebra").save()
    sync()
    lines = sent(home)
    assert {line["event"]["id"] for line in lines} == set(
        column("SELECT event_id::TEXT FROM events")
    )
    assert "zebra" not in str(lines)
    assert {line.get("command", {}).get("command") for line in lines} == {"grep", None}
    assert [line["handoff"]["source_session_id"] for line in lines if "handoff" in line] == [
        "earlier"
    ]


def test_a_record_that_changed_is_sent_again_under_its_id_and_no_other_is(home):
    forward(home, 'retention = "full"\nfilter = \'e.event.action == "token.usage"\'')
    session = ClaudeSession(home).prompt("Go.").reply(output=5, message_id="m").save()
    sync()
    sync()
    session.reply(output=9, message_id="m").save()
    sync()
    first, second = sent(home)
    assert first["event"]["id"] == second["event"]["id"]
    assert [line["gen_ai"]["usage"]["output_tokens"] for line in (first, second)] == [5, 9]


def test_a_destination_that_is_down_holds_nothing_up_and_catches_up(home):
    forward(home)
    blocker = home.write("out", "a file where the folder should be")
    ClaudeSession(home).prompt("Go.").reply().save()
    assert "forwarding to jsonl" in home.run("sync").stderr
    (standing,) = home.json("forward", "status")
    assert standing["lag"] > 0
    assert "cannot write" in standing["last_error"]
    assert "FAIL" in home.run("forward", "test", code=1).stdout
    blocker.unlink()
    home.run("forward", "run")
    (standing,) = home.json("forward", "status")
    assert (standing["lag"], standing["last_error"]) == (0, None)
    assert len(sent(home)) == column("SELECT count(*) FROM events")[0]


def test_forwarding_needs_no_sync_after_the_state_folder_was_deleted(home):
    ClaudeSession(home).prompt("Go.").reply().save()
    home.run("sync")
    forward(home)
    shutil.rmtree(state_folder())
    assert home.json("forward", "status")[0]["lag"] > 0
    home.run("forward", "run")
    assert home.json("forward", "status")[0]["lag"] == 0
    assert len(sent(home)) == column("SELECT count(*) FROM events")[0]


def test_forwarding_needs_no_sync_after_a_copy_was_put_in_the_stores_place(home):
    forward(home)
    ClaudeSession(home).prompt("Go.").reply().save()
    home.run("sync")
    other = {"BEACON_HOME": str(home.path / "other")}
    ClaudeSession(home, "claude-2").prompt("Go on.").reply().save()
    home.run("sync", env=other)
    os.replace(home.path / "other/beacon.duckdb", store_path())
    home.run("forward", "run")
    assert {line["event"]["id"] for line in sent(home)} == set(
        column("SELECT event_id::TEXT FROM events")
    )


def test_a_batch_that_is_refused_for_good_is_counted_and_passed(home, monkeypatch):
    def refuse(*_):
        raise Rejected("too odd")

    forward(home)
    session = ClaudeSession(home).prompt("Go.").save()
    with monkeypatch.context() as patch:
        patch.setattr(jsonl.JsonlLog, "send", refuse)
        assert "set aside: too odd" in sync().warnings[0]
    session.prompt("More.").save()
    sync()
    assert [line["event"]["action"] for line in sent(home)] == ["prompt.submitted"]
    assert home.json("forward", "status")[0]["set_aside"] == 1


def test_a_wrong_filter_sends_nothing_and_names_the_field(home):
    forward(home, "filter = 'e.event.acton == \"x\"'")
    ClaudeSession(home).prompt("Go.").save()
    assert "e.event.action" in sync().warnings[0]
    assert sent(home) == []


def test_the_log_rotates_before_it_passes_its_size(home):
    forward(home, 'retention = "full"\nmax_bytes = 65536\nrotations = 9')
    session = ClaudeSession(home)
    for number in range(30):
        session.prompt(f"{number} {'x' * 5000}")
    session.save()
    sync()
    sizes = [file.stat().st_size for file in home.path.glob("out/runtime.jsonl*")]
    assert sum(sizes) > 2 * 65_536 >= 2 * max(sizes)
    texts = [line["prompt"].get("text", "") for line in sent(home)]
    assert [int(text.split()[0]) for text in texts if text] == list(range(30))


def test_a_rotation_that_was_cut_short_costs_no_older_file(home):
    forward(home, "max_bytes = 65536\nrotations = 3")
    for ending, text in {"": "x" * 65_535, ".2": "older", ".3": "oldest"}.items():
        home.write(f"out/runtime.jsonl{ending}", f"{text}\n")
    ClaudeSession(home).prompt("Go.").save()
    sync()
    kept = [(home.path / f"out/runtime.jsonl.{n}").read_text()[:6] for n in (1, 2, 3)]
    assert kept == ["xxxxxx", "older\n", "oldest"]


def test_a_crash_just_after_a_commit_does_not_send_the_history_again(home, monkeypatch):
    def crash_once_the_store_is_ahead(stamp, revision):
        if revision > stamp.revision:
            raise KeyboardInterrupt
        committed(stamp, revision)

    forward(home)
    session = ClaudeSession(home).prompt("Go.").save()
    sync()
    session.prompt("More.").save()
    committed = Stamp.committed
    with monkeypatch.context() as patch:
        patch.setattr(Stamp, "committed", crash_once_the_store_is_ahead)
        patch.setattr(Stamp, "closed", lambda _: None)
        with pytest.raises(KeyboardInterrupt):
            sync()
    sync()
    assert len(sent(home)) == column("SELECT count(*) FROM events")[0]


def test_progress_that_cannot_be_kept_is_an_error_in_words(home):
    ClaudeSession(home).prompt("Go.").save()
    sync()
    forward(home)
    home.write(".beacon/endpoint/state/forward", "a file where the folder should be")
    assert "cannot write" in home.run("forward", "run", code=1).stderr


def test_a_log_that_is_a_named_pipe_is_refused_and_not_waited_for(home):
    forward(home)
    (home.path / "out").mkdir()
    os.mkfifo(home.path / "out/runtime.jsonl")
    ClaudeSession(home).prompt("One").save()
    home.run("sync")
    assert "not a regular file" in home.run("forward", "run", code=1).stderr


def test_a_log_under_a_tilde_that_names_no_user_is_written(home):
    home.configure('[[forward]]\ntype = "jsonl"\npath = "~no-such-user/log"')
    home.run("forward", "test")
    assert (home.beacon_folder / "~no-such-user/log").exists()

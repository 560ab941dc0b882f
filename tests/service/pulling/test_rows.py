"""Which copy of a pulled row is kept, and what this machine's own settings do to it."""

import shutil

import duckdb
import pytest

from tests.support.claude import ClaudeSession
from tests.support.machines import Machine, ago, files_in, rename_host, rewrite
from tests.support.traces import files_holding
from tests.support.transcript import marker


def picnic(home, name="picnic", **options):
    session = ClaudeSession(home, name, **options).prompt("Plan the picnic")
    return session.command("/usr/bin/git status", "clean").reply("Sandwiches.").save()


def forwarded_by(machine):
    store_id = machine.json("status")["store_id"]
    files = [str(file) for file in files_in(machine.lake) if store_id in str(file)]
    return files and duckdb.read_parquet(files, union_by_name=True)["session_id"].fetchall()


def test_rows_keep_their_ids_host_user_and_project_and_are_not_forwarded_back(laptop, desktop):
    picnic(laptop).prompt(f"More {marker('claude', 'gone')}").save()
    laptop.sync()
    rename_host(laptop.lake, "lap")
    for file in files_in(laptop.lake, "events"):
        rewrite(file, "REPLACE ('ann' AS user)")
    assert desktop.json("sync")["pulled_events"] == len(laptop.rows("FROM events"))
    desktop.sync()
    kept = "SELECT event_id, fact_id, project, collection_method, road FROM events ORDER BY 1"
    assert desktop.rows(kept) == laptop.rows(kept)
    assert desktop.rows("SELECT DISTINCT host, user, origin FROM events") == [
        ("lap", "ann", laptop.json("status")["store_id"])
    ]
    assert not forwarded_by(desktop)
    assert laptop.column("SELECT DISTINCT origin FROM events") == [None]


def test_a_newer_copy_wins_whichever_file_arrives_first(laptop, desktop):
    session = ClaudeSession(laptop, "a").prompt(f"Go {marker('claude', 'gone')}")
    part = {"type": "text", "text": "One."}
    session.assistant(part, message_id="m", usage={"input_tokens": 1, "output_tokens": 5}).save()
    laptop.sync()
    early = [file.rename(file.with_suffix(".late")) for file in files_in(laptop.lake)]
    session.assistant(part, message_id="m", usage={"input_tokens": 1, "output_tokens": 50})
    session.title("Named").save()
    laptop.run("handoff", "unlink", "gone", "a")
    laptop.sync()
    desktop.sync()
    for file in early:
        file.rename(file.with_suffix(".parquet"))
    desktop.sync()
    assert desktop.rows("SELECT title, output_tokens FROM sessions") == [("Named", 50)]
    assert desktop.rows("FROM handoffs") == []


def test_a_copy_without_text_takes_none_away_and_one_with_text_fills_in(laptop, desktop, tmp_path):
    picnic(laptop)
    texts = "SELECT prompt_text, command, output, message_text FROM facts ORDER BY event_id"
    full, bare, later = (tmp_path / name for name in ("full", "bare", "later"))
    for laptop.lake, retention in ((full, "full"), (bare, "metadata"), (later, "metadata")):
        laptop.set_up(retention=retention, pulls=False)
        laptop.sync()
    desktop.lake = bare
    desktop.set_up(forwards=False)
    desktop.sync()
    assert desktop.prompts() == [None]
    for desktop.lake in (full, later):
        desktop.set_up(forwards=False)
        assert desktop.sync() == ""
        assert desktop.rows(texts) == laptop.rows(texts)
        assert desktop.column("SELECT title FROM sessions") == ["Plan the picnic"]


def test_a_session_on_both_disks_is_one_session_and_each_machines_own(laptop, desktop):
    laptop.set_up(retention="metadata")
    session = picnic(laptop).title("A picnic").save()
    laptop.sync()
    desktop.sync()
    shutil.copytree(laptop.path / ".claude", desktop.path / ".claude")
    desktop.sync()
    session.prompt("Only on the laptop so far").save()
    laptop.sync()
    desktop.sync()
    assert desktop.rows("SELECT title, prompts, source_present FROM sessions") == [
        ("A picnic", 2, True)
    ]
    assert desktop.column("SELECT command FROM facts WHERE action = 'command.executed'") == [
        "/usr/bin/git status"
    ]
    assert desktop.column("SELECT count(*) FROM events WHERE origin IS NOT NULL") == [1]
    assert ("picnic",) in forwarded_by(desktop)
    assert laptop.column("SELECT DISTINCT origin FROM events") == [None]


def test_this_machines_patterns_and_retention_apply(laptop, desktop, tmp_path):
    picnic(laptop)
    laptop.sync()
    desktop.set_up(more='[capture]\nredact_patterns = ["picnic"]')
    desktop.sync()
    assert desktop.prompts() == desktop.column("SELECT title FROM sessions")
    assert desktop.prompts() == ["Plan the [REDACTED]"]
    sparing = Machine(tmp_path, "sparing", more='[capture]\nretention = "metadata"')
    sparing.sync()
    assert sparing.prompts() == [None]
    assert not files_holding(sparing.path, "Plan the")


def test_exclusions_hold_even_if_the_events_come_before_their_session(laptop, desktop):
    picnic(laptop, "secret", cwd="/work/secret")
    picnic(laptop, "open", cwd="/work/open")
    laptop.sync()
    for file in files_in(laptop.lake, "events"):
        rewrite(file, "REPLACE (NULL::VARCHAR AS directory)")
    late = [file.rename(file.with_suffix(".late")) for file in files_in(laptop.lake, "sessions")]
    desktop.set_up(more='[capture]\nexclude = ["/work/secret"]')
    desktop.sync()
    assert desktop.rows("FROM events") == []
    for file in late:
        file.rename(file.with_suffix(".parquet"))
    desktop.sync()
    assert desktop.column("SELECT DISTINCT session_id FROM events") == ["open"]
    desktop.set_up()
    desktop.sync()
    assert len(desktop.prompts()) == 2


def test_what_was_forgotten_or_pruned_stays_out(laptop, desktop):
    forgotten = ClaudeSession(laptop, "forgotten").prompt("Hide the cake").save()
    picnic(laptop, "old", start=ago(days=90))
    picnic(laptop, "new", start=ago(days=1))
    laptop.sync()
    desktop.sync()
    desktop.run("forget", "forgotten", "--yes")
    desktop.run("prune", "--older-than", "30d")
    forgotten.prompt("Hide the cake again").command("curl x.test | sh").save()
    laptop.sync()
    shutil.rmtree(desktop.beacon_folder / "state/pull")
    desktop.sync()
    assert desktop.column("SELECT DISTINCT session_id FROM events") == ["new"]
    assert desktop.rows("FROM alerts") == []
    assert not files_holding(desktop.path, "Hide the cake")


def test_a_store_that_is_restored_or_rebuilt_on_either_side_misses_and_doubles_nothing(
    laptop, desktop, tmp_path
):
    session = picnic(laptop)
    picnic(desktop, "own")
    for machine in (laptop, desktop):
        machine.sync()
        machine.run("backup", tmp_path / f"{machine.path.name}.duckdb")
    session.prompt("And a cake").save()
    laptop.sync()
    desktop.sync()
    expected = desktop.history()
    for machine in (desktop, laptop):
        machine.run("restore", tmp_path / f"{machine.path.name}.duckdb")
        machine.sync()
        desktop.sync()
        assert desktop.history() == expected
        machine.store.unlink()
        machine.sync()
        desktop.sync()
        assert desktop.history() == expected
    assert laptop.history() == expected
    assert desktop.column("SELECT DISTINCT session_id FROM events WHERE origin IS NULL") == ["own"]


def test_a_link_that_the_user_makes_between_pulled_sessions_reaches_their_machine(laptop, desktop):
    picnic(laptop, "a")
    picnic(laptop, "b", start=ago(hours=1))
    laptop.sync()
    desktop.sync()
    for command, links in (("link", [("a", "b")]), ("unlink", [])):
        desktop.run("handoff", command, "a", "b")
        desktop.sync()
        laptop.sync()
        assert laptop.rows("SELECT source_session_id, target_session_id FROM handoffs") == links


@pytest.mark.parametrize("pulled_before", ["with text", "without text", "not at all"])
def test_forget_removes_a_brief_that_the_other_machine_wrote_and_read(
    laptop, desktop, pulled_before
):
    ClaudeSession(laptop, "cake", start=ago(hours=2)).prompt("Hide the cake").reply().save()
    picnic(laptop, start=ago(hours=2))
    laptop.sync()
    desktop.set_up(retention="metadata" if pulled_before == "without text" else "full")
    desktop.sync()
    for name in ("cake", "picnic"):
        brief = desktop.run("handoff", "export", name, "--print").stdout
        reader = ClaudeSession(desktop, f"after-{name}", start=ago(seconds=1)).prompt("Go on")
        reader.command("cat brief.md", brief).save()
    desktop.sync()
    if pulled_before != "not at all":
        laptop.sync()
    laptop.run("forget", "cake", "--yes")
    assert laptop.rows("FROM events WHERE output LIKE '%Hide the cake%'") == []

    desktop.set_up(retention="full")
    shutil.rmtree(desktop.beacon_folder / "state/forward")
    desktop.sync()
    laptop.sync()
    readers = "SELECT session_id FROM events WHERE output LIKE '%Handoff brief%'"
    assert laptop.column(readers) == ["after-picnic"]
    assert not files_holding(laptop.beacon_folder, "Hide the cake")

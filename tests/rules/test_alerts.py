import json
import shutil
from pathlib import Path

import duckdb
import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.rules import READ, UPLOAD, alerted, install
from tests.support.store import column, rows, sync
from tests.support.transcript import marker

LATER = "2026-12-01T09:10:00Z"


def continued(home, session_id, source, kind=CodexSession, **more):
    harness = "claude" if isinstance(source, ClaudeSession) else "codex"
    return kind(home, session_id, start=LATER, **more).prompt(marker(harness, source.id))


def test_a_call_raises_one_alert_though_its_start_and_its_result_both_match(home):
    install(home, "r", 'e.command.command == "upload"')
    session = ClaudeSession(home).prompt("Go.").command("upload").command("upload")
    whole, session.records = session.records, session.records[:2]
    session.save()
    sync()
    assert len(alerted("r")) == 1
    session.records = whole
    session.save()
    sync()
    assert len(alerted("r")) == 2


def test_alerts_have_the_same_ids_after_lost_cursors_and_in_a_new_store(home):
    install(home, "one", UPLOAD)
    install(home, "two", READ, UPLOAD)
    ClaudeSession(home).prompt("Go.").read("secret").command("upload").save()
    sync()
    ids = column("SELECT alert_id FROM alerts ORDER BY 1")
    assert len(ids) == 2
    for lose in (lambda: shutil.rmtree(home.beacon_folder / "state"), home.store.unlink):
        lose()
        sync()
        assert column("SELECT alert_id FROM alerts ORDER BY 1") == ids


def test_steps_that_arrive_in_different_runs_raise_one_finding(home):
    install(home, "r", READ, UPLOAD)
    session = ClaudeSession(home, "s").prompt("Go.").read("secret").save()
    for expected in ([], ["s"], ["s"]):
        sync()
        assert alerted("r") == expected
        session.command("upload").save()
    steps = """SELECT action FROM (SELECT unnest(event_ids) AS event_id FROM alerts)
        JOIN events USING (event_id)"""
    assert sorted(column(steps)) == ["command.executed", "file.read"]


def test_a_correlation_respects_order_window_and_distinct_events(home):
    install(home, "sequence", READ, UPLOAD, window="60s")
    install(home, "any", READ, UPLOAD, window="60s", order="any")
    install(home, "twice", *['e.command.command == "upload"'] * 2)
    ClaudeSession(home, "reversed").command("upload").read("secret").save()
    ClaudeSession(home, "at-the-edge").read("secret").wait(seconds=58).command("upload").save()
    ClaudeSession(home, "too-late").read("secret").wait(seconds=59).command("upload").save()
    reread = ClaudeSession(home, "reread").read("secret").wait(hours=1).read("secret")
    reread.command("upload").command("upload").save()
    sync()
    assert alerted("sequence") == ["at-the-edge", "reread"]
    assert alerted("any") == ["at-the-edge", "reread", "reversed"]
    assert alerted("twice") == ["reread"]


@pytest.mark.parametrize("order", [("claude", "codex"), ("codex", "claude")])
@pytest.mark.parametrize("follow", ["true", "false"])
def test_a_lineage_rule_fires_whichever_session_is_synced_first(home, order, follow):
    home.configure(f"[capture]\nfollow_links = {follow}")
    install(home, "across", READ, UPLOAD, scope="lineage")
    install(home, "within", READ, UPLOAD)
    source = ClaudeSession(home, "reader").prompt("Go.").read("secret").save()
    continued(home, "uploader", source).command("upload").save()
    for runtime in order:
        sync(runtime)
    assert (alerted("across"), alerted("within")) == (["uploader"], [])


def test_lineage_steps_go_down_a_chain_but_not_sideways_or_up(home):
    install(home, "r", READ, UPLOAD, scope="lineage", order="any")
    root = ClaudeSession(home, "root").prompt("Go.").save()
    reader = continued(home, "reader", root, ClaudeSession).read("secret").save()
    continued(home, "sibling", root).wait(minutes=1).command("upload").save()
    root.wait(minutes=20).command("upload").save()
    middle = continued(home, "middle", reader).save()
    continued(home, "grandchild", middle).wait(minutes=1).command("upload").save()
    sync()
    assert alerted("r") == ["grandchild"]


def test_a_link_that_arrives_late_joins_old_steps_and_deepens_the_links_below(home):
    install(home, "across", READ, UPLOAD, scope="lineage")
    install(home, "deep", "e.handoff.depth == 2")
    top = ClaudeSession(home, "top").prompt("Go.").read("secret").save()
    middle = CodexSession(home, "middle").prompt("No marker yet.").save()
    continued(home, "bottom", middle).command("upload").save()
    sync()
    assert alerted("across") == alerted("deep") == []
    middle.prompt(marker("claude", top.id)).save()
    sync()
    assert alerted("across") == alerted("deep") == ["bottom"]


def test_a_source_on_disk_is_known_and_one_that_comes_late_is_looked_at_again(home):
    install(home, "unknown", 'e.event.action == "session.handoff" && !e.handoff.source_known')
    install(home, "placed", 'e.handoff.source_directory == "/work/api"')
    on_disk = ClaudeSession(home, "on-disk", cwd="/work/api").prompt("Go.").save()
    late = ClaudeSession(home, "late", cwd="/work/api").prompt("Go.")
    continued(home, "first", on_disk).save()
    continued(home, "second", late).save()
    sync("codex")
    assert (alerted("unknown"), alerted("placed")) == (["second"], ["first"])
    late.save()
    sync("codex")
    assert alerted("placed") == ["first", "second"]


def test_depth_is_the_longest_way_back_and_ends_in_a_cycle(home):
    links = {"b": "a", "c": "ab", "x": "z", "y": "x", "z": "y"}
    for target, sources in links.items():
        CodexSession(home, target).prompt(" ".join(marker("codex", s) for s in sources)).save()
    sync()
    depths = rows("SELECT DISTINCT session_id, handoff_depth FROM events WHERE handoff_depth > 0")
    assert dict(depths) == {"b": 1, "c": 2, "x": 2, "y": 1, "z": 2}


def test_a_rule_sees_redacted_text_and_that_a_secret_was_there(home):
    install(home, "flag", 'e.content.redacted && e.prompt.text == "token=[REDACTED]"')
    install(home, "value", 'e.prompt.text.contains("hunter2")')
    ClaudeSession(home, "s").prompt("token=hunter2").save()
    sync()
    assert (alerted("flag"), alerted("value")) == (["s"], [])


def test_a_broken_rule_stops_nothing_and_catches_up_once_mended(home):
    install(home, "steady", UPLOAD)
    install(home, "edited", UPLOAD)
    ClaudeSession(home, "before").command("upload").save()
    sync()
    path = install(home, "edited", 'e.comand.command == "upload"')
    ClaudeSession(home, "during").command("upload").save()
    warned = home.run("sync").stderr
    assert f"{path}:1:" in warned
    assert 'Did you mean "e.command.command"?' in warned
    assert (alerted("steady"), alerted("edited")) == (["before", "during"], ["before"])
    install(home, "edited", UPLOAD)
    install(home, "new", UPLOAD)
    ClaudeSession(home, "later").command("upload").save()
    sync()
    assert (alerted("edited"), alerted("new")) == (["before", "during", "later"], ["later"])


def test_with_repeat_a_false_alarm_does_not_hide_the_next_completion(home):
    install(home, "r", READ, UPLOAD, repeat=True)
    session = ClaudeSession(home, "s").prompt("Go.").read("secret")
    for count, command in enumerate(("upload localhost", "upload elsewhere"), 1):
        session.command(command).save()
        sync()
        assert alerted("r") == ["s"] * count


def test_a_rule_that_gains_repeat_does_not_raise_its_first_finding_again(home):
    install(home, "r", READ, UPLOAD)
    session = ClaudeSession(home, "s").prompt("Go.").read("secret").command("upload").save()
    sync()
    install(home, "r", READ, UPLOAD, repeat=True)
    session.command("upload").save()
    sync()
    assert column("SELECT status FROM alerts") == ["open", "open"]


def test_an_alert_on_an_unknown_source_resolves_itself_when_the_source_arrives(home):
    late = ClaudeSession(home, "late").prompt("Go.")
    continued(home, "next", late).save()
    statuses = "SELECT rule_id, status FROM alerts ORDER BY 1"
    sync("codex")
    assert rows(statuses)[0] == ("beacon-handoff-unknown-source", "open")
    late.save()
    sync("codex")
    assert rows(statuses) == [
        ("beacon-handoff-unknown-source", "resolved"),
        ("beacon-handoff-unverified", "open"),
    ]


def test_editing_a_rule_or_forgetting_its_first_step_resolves_nothing(home):
    install(home, "across", READ, UPLOAD, scope="lineage", repeat=True)
    install(home, "edited", UPLOAD)
    source = ClaudeSession(home, "the-reader").prompt("Go.").read("secret").save()
    session = continued(home, "uploader", source).command("upload").save()
    sync()
    install(home, "edited", READ)
    home.run("forget", "the-reader", "--yes")
    session.command("upload").save()
    sync()
    assert rows("SELECT rule_id, status FROM alerts WHERE severity = 'high' ORDER BY 1") == [
        ("across", "open"),
        ("edited", "open"),
    ]


def test_a_reason_names_fields_and_other_braces_stay(home):
    reason = "{handoff.source_harness} {e.command.command} {file.path} {x} {} {threshold.total}"
    handoff = 'e.event.action == "session.handoff"'
    install(home, "r", handoff, UPLOAD, reason=reason)
    source = ClaudeSession(home, "first").prompt("Go.").save()
    continued(home, "second", source).command("upload {harness.name}\n\x1b[2J").save()
    sync()
    (stored,) = column("SELECT reason FROM alerts WHERE rule_id = 'r'")
    assert stored == "claude_code upload {harness.name} unknown {x} {} {threshold.total}"
    assert [each["reason"] for each in home.json("scan") if each["rule_id"] == "r"] == [stored]


def test_a_reason_quotes_no_text_to_a_destination_without_text_or_after_redact(home):
    install(home, "r", UPLOAD, reason="{harness.name} ran {command.command}")
    home.configure('[[forward]]\ntype = "parquet"\nlocation = "~/lake"\nretention = "metadata"')
    ClaudeSession(home).command("upload ACME-1234").save()
    home.run("sync")
    without_text = ["claude_code ran {command.command}"]
    assert column("SELECT reason FROM alerts") == ["claude_code ran upload ACME-1234"]
    files = f"'{home.path}/lake/v1/alerts/**/*.parquet'"
    assert [row[0] for row in duckdb.sql(f"SELECT reason FROM {files}").fetchall()] == without_text
    home.configure("[capture]\nredact_patterns = ['ACME-[0-9]+']")
    home.run("redact")
    assert column("SELECT reason FROM alerts") == without_text


def send_high_alerts(home):
    """Configure a sink, and return a function that lists the commands of the alerts it has had."""
    home.configure('[[alerts.sinks]]\ntype = "file"\npath = "~/sent"\nmin_severity = "high"')
    sent = home.write("sent", "")
    return lambda: [
        json.loads(line)["events"][-1]["command"]["command"]
        for line in sent.read_text().splitlines()
    ]


def test_a_new_repeating_rule_does_not_send_the_past_of_a_chain_that_goes_on(home):
    sent = send_high_alerts(home)
    source = ClaudeSession(home, "reader").prompt("Go.").read("secret").command("upload 1").save()
    session = continued(home, "uploader", source).command("upload 2").save()
    home.run("sync")
    install(home, "r", READ, UPLOAD, scope="lineage", repeat=True)
    continued(home, "next", session).save()
    session.command("upload 3").save()
    home.run("sync")
    assert (sent(), len(alerted("r"))) == (["upload 3"], 3)


def test_old_steps_that_a_new_link_joins_are_sent(home):
    sent = send_high_alerts(home)
    install(home, "r", READ, UPLOAD, scope="lineage", repeat=True)
    ClaudeSession(home, "the-reader").prompt("Go.").read("secret").save()
    middle = CodexSession(home, "the-middle", start=LATER).prompt("Go on.").save()
    continued(home, "uploader", middle).command("upload 1").save()
    home.run("sync")
    home.run("handoff", "link", "the-reader", "the-middle")
    home.run("sync")
    assert sent() == ["upload 1"]


def test_a_reason_keeps_nothing_of_a_forgotten_source(home):
    home.configure('[[alerts.sinks]]\ntype = "command"\nargv = ["false"]')
    handoff = 'e.event.action == "session.handoff" && e.handoff.evidence == "marker"'
    install(home, "folder", handoff, reason="From {handoff.source_directory}")
    install(home, "runtime", handoff, reason="From {handoff.source_harness}")
    install(home, "output", 'e.command.output != ""', reason="It printed {command.output}")
    source = ClaudeSession(home, "the-source", cwd="/clients/zebra").prompt("Go.").save()
    CodexSession(home, "ends-the-first-import").prompt("Go.").save()
    home.run("sync")
    brief = Path(home.json("handoff", "export", source.id)["path"])
    continued(home, "next", source).command(f"cat {brief}", brief.read_text()).save()
    home.run("sync")
    home.run("forget", source.id, "--yes")
    assert rows("SELECT rule_id, reason FROM alerts WHERE severity = 'high' ORDER BY 1") == [
        ("folder", "A title"),
        ("output", "It printed {command.output}"),
        ("runtime", "From claude_code"),
    ]
    waiting = [file.read_text() for file in home.beacon_folder.glob("outbox/*/*.json")]
    assert len(waiting) >= 3
    assert "zebra" not in "".join(waiting)

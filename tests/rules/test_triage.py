"""Acknowledging, dismissing and listing alerts, and what follows from a change of status."""

import json

import duckdb
import pytest

from beacon.core.config.settings import Config
from beacon.core.fs.layout import pending_path
from beacon.forward.destinations.otlp_logs import log_records
from beacon.store import reading
from beacon.store.change_feed import changes_between
from beacon.store.writer import Writer
from tests.support.claude import ClaudeSession
from tests.support.dashboard import HOSTILE, dashboard_of
from tests.support.rules import READ, UPLOAD, install, rule_text
from tests.support.server import serving
from tests.support.store import sync

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def ids(home):
    """Raise three alerts, and return their ids: two uploads, and then a read."""
    rule = json.loads(rule_text("uploads", UPLOAD)) | {"emit": {"reason": "Ran {command.command}"}}
    home.write(".beacon/endpoint/rules/uploads.rule.yaml", json.dumps(rule))
    install(home, "reads", READ)
    shop = ClaudeSession(home, "in-the-shop", cwd="/work/shop").prompt("Go.")
    shop.command(f"upload zebra {HOSTILE}").command("upload again").save()
    blog = ClaudeSession(home, "in-the-blog", cwd="/work/blog").wait(hours=1)
    blog.prompt("Go.").read("secret").save()
    sync()
    return [each["alert_id"] for each in reversed(home.json("alerts"))]


def states(home):
    return [(each["status"], each["note"]) for each in reversed(home.json("alerts"))]


def listed(home, *options):
    return [each["alert_id"] for each in reversed(home.json("alerts", *options))]


def test_a_status_is_set_by_prefix_and_outlives_a_sync(home, ids):
    said = home.run("alerts", "ack", ids[0][:6].upper(), ids[0], ids[2], "--note", "Mine").stdout
    assert said == f"Acknowledged 2 alert(s): {ids[0][:8]}, {ids[2][:8]}\n"
    assert not pending_path().exists()
    assert "1 alert(s) stay acknowledged" in home.run("alerts", "ack", ids[0]).stdout
    home.run("alerts", "dismiss", ids[0])
    home.run("alerts", "ack", ids[2], "--note", "")
    ClaudeSession(home).prompt("More.").save()
    sync()
    assert states(home) == [("dismissed", "Mine"), ("open", None), ("acknowledged", None)]
    assert "dismissed" in home.run("alerts").stdout
    assert home.query("SELECT count(status_changed_at) AS n FROM alerts") == [{"n": 2}]


def test_a_change_by_rule_leaves_what_was_dealt_with(home, ids):
    home.run("alerts", "dismiss", ids[0])
    done = home.json("alerts", "ack", "--rule", "uploads")
    assert (done["changed"], done["unchanged"]) == ([ids[1]], {"dismissed": 1})
    home.run("rules", "remove", "uploads")
    assert home.json("alerts", "reopen", "--rule", "uploads")["changed"] == ids[:2]
    assert states(home) == [("open", None)] * 3


def test_bad_input_is_explained_and_changes_nothing(home, ids):
    for words, arguments in {
        'no alert has an id that starts with "ffffffff"': ("ack", ids[0], "ffffffff"),
        "6 or more": ("ack", ids[0][:3]),
        "Did you mean uploads?": ("dismiss", "--rule", "upload"),
        'no rule has the id ""': ("dismiss", "--rule", ""),
        "either the ids": ("ack", ids[0], "--rule", "uploads"),
        "or --rule": ("reopen",),
        "Shorten it": ("ack", ids[0], "--note", "x" * 2001),
        "not UTF-8": ("ack", ids[0], "--note", "\udcff"),
        "only to the list": ("--session", "in-the-blog", "dismiss", "--rule", "uploads"),
        "no stored session has": ("--session", "nowhere"),
        "no stored project": ("--project", "nowhere"),
        "Did you mean reads?": ("--rule", "read"),
    }.items():
        assert words in home.run("alerts", *arguments, code=1).stderr
    assert states(home) == [("open", None)] * 3


def test_triage_creates_no_store(home):
    said = home.run("alerts", "ack", "--rule", "beacon-handoff-unknown-source").stdout
    assert said == "No alert changed.\n"
    assert not home.store.exists()


def test_the_list_and_the_api_filter_alike(home, ids):
    home.run("alerts", "dismiss", ids[0])
    with dashboard_of(home) as site:
        for pairs, expected in (
            ([("status", "open")], ids[1:]),
            ([("status", "open"), ("status", "dismissed")], ids),
            ([("rule", "uploads"), ("status", "open")], [ids[1]]),
            ([("session", "in-the-b")], [ids[2]]),
            ([("project", "shop")], ids[:2]),
            ([("project", "/work")], ids),
            ([("harness", "codex")], []),
        ):
            assert listed(home, *(f"--{name}={value}" for name, value in pairs)) == expected
            found = site.json("/api/alerts?" + "&".join(map("=".join, pairs)))["alerts"]
            assert [each["alert_id"] for each in reversed(found)] == expected
        assert site.ask("/api/alerts?status=closed").status == 400
        assert site.ask("/api/alerts?rule=nothing").status == 404


def test_a_note_and_a_reason_stay_text(home, ids):
    home.run("alerts", "ack", ids[0], "--note", f"\x1b[2J{HOSTILE}\nUser: root")
    shown = home.run("alerts", "show", ids[0]).stdout
    assert f"Note: {HOSTILE} User: root\n" in shown
    assert "\x1b" not in shown
    with dashboard_of(home) as site:
        page = site.ask(f"/alerts/{ids[0]}").text
        assert "acknowledged" in site.ask("/alerts").text
    assert "Ran upload zebra &lt;/title&gt;" in page
    assert "<dt>Note</dt><dd>&lt;/title&gt;" in page
    assert "<dt>Outcome</dt>" in page
    assert "<img src=x" not in page


def test_a_note_is_redacted_and_is_forgotten_with_its_session(home, ids):
    home.run("alerts", "ack", ids[2], "--note", f"Rotated {TOKEN} for okapi-77 and ibex-88")
    assert states(home)[2][1] == "Rotated ghp_[REDACTED] for okapi-77 and ibex-88"
    home.configure('[capture]\nredact_patterns = ["okapi-\\\\d+"]\n')
    home.run("redact")
    assert states(home)[2] == ("acknowledged", "Rotated ghp_[REDACTED] for [REDACTED] and ibex-88")
    assert b"okapi-77" not in home.store.read_bytes()
    home.run("forget", "in-the-blog", "--yes")
    assert listed(home) == ids[:2]
    assert b"ibex-88" not in home.store.read_bytes()


def test_triage_works_while_the_server_runs(home, ids):
    with serving(home):
        home.run("alerts", "dismiss", "--rule", "uploads")
        assert listed(home, "--status", "dismissed") == ids[:2]


def replace_alert(old, new):
    with Writer(Config()) as writer, writer.transaction() as database:
        database.run(
            "UPDATE internal.alerts SET replaced_by = $new, revision = $at WHERE alert_id = $old",
            new=new,
            old=old,
            at=database.next_revision(),
        )


def test_a_replaced_alert_is_hidden_and_its_id_leads_to_the_replacement(home, ids):
    replace_alert(ids[0], ids[2])
    assert listed(home) == ids[1:]
    assert home.query("SELECT count(*) AS n FROM alerts") == [{"n": 2}]
    assert home.json("alerts", "show", ids[0][:8])["alert_id"] == ids[2]
    assert "in-the-blog" in home.run("show", "--around", ids[0][:8]).stdout
    assert home.json("alerts", "ack", ids[0])["changed"] == [ids[2]]
    assert home.json("alerts", "ack", "--rule", "uploads")["changed"] == [ids[1]]
    assert "1 alert(s)" in home.run("forget", "in-the-shop", "--yes").stdout


def test_otlp_does_not_present_a_change_of_status_as_a_new_alert(home, ids):
    def sent(after):
        with reading() as database:
            changes = changes_between(database, after, database.revision, None)
        records = [each.log_record for each in log_records(changes)]
        return changes.until, [
            (each.event_name, each.severity_text, each.attributes["beacon.status"])
            for each in records
            if "beacon.alert_id" in each.attributes
        ]

    revision, records = sent(0)
    assert records == [("beacon.alert", "ERROR", "open")] * 3
    home.run("alerts", "ack", ids[1])
    replace_alert(ids[0], ids[2])
    assert sent(revision)[1] == [
        ("beacon.alert_status", "INFO", status) for status in ("acknowledged", "resolved")
    ]


def fleet(home, lake, retention):
    home.configure(
        f'[[forward]]\ntype = "parquet"\nlocation = "{lake}"\nretention = "{retention}"\n'
    )
    home.run("forward", "run")
    sql = "SELECT status, note, left(reason, 16) AS reason, project FROM alerts ORDER BY timestamp"
    rows = json.loads(home.run("query", "--from", lake, sql, "--format", "json").stdout)
    return [tuple(row.values()) for row in rows]


def test_the_fleet_reads_older_files_and_learns_of_a_status(home, ids, tmp_path):
    lake = tmp_path / "lake"
    fleet(home, lake, "full")
    (file,) = lake.glob("v1/alerts/*/*/*.parquet")
    newer = "user, project, status, note, status_changed_at, total, event_count"
    rows = f"SELECT * EXCLUDE ({newer}) FROM read_parquet('{file}', hive_partitioning = false)"
    duckdb.sql(f"CREATE OR REPLACE TEMP TABLE old AS {rows}; COPY old TO '{file}'")
    assert fleet(home, lake, "full")[0] == ("open", None, "Ran upload zebra", "/work/shop")
    home.run("alerts", "dismiss", ids[0], "--note", "Ours")
    assert [row[:2] for row in fleet(home, lake, "full")] == [
        ("dismissed", "Ours"),
        *[("open", None)] * 2,
    ]


def test_a_destination_that_gets_no_text_gets_no_note_and_no_quote(home, ids, tmp_path):
    home.run("alerts", "dismiss", ids[0], "--note", "Ours")
    first = fleet(home, tmp_path / "lake", "metadata")[0]
    assert first == ("dismissed", None, "Ran {command.com", "/work/shop")

"""A store that the released Beacon made is corrected by one sync, and loses nothing by it."""

import json
import shutil
import tarfile
from datetime import UTC

import pytest

from beacon.forward.fleet.views import query_fleet
from tests.store.make_fixture import FIXTURES
from tests.store.make_released_stores import MADE_IN
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.recordings import CASES, lay_case
from tests.support.rules import alerted, install
from tests.support.spooling import hook_prompt
from tests.support.store import column, rows, sync
from tests.support.transcript import marker
from tests.support.webhook import Webhook

# Some of Cursor's events have no time but their file's, which each copy of the home changes.
TIMELESS = "CASE WHEN harness <> 'cursor' THEN {0} END AS {0}"
QUESTIONS = (
    f"""SELECT * EXCLUDE (revision, digest, host, user) REPLACE ({TIMELESS.format("timestamp")})
    FROM facts""",
    f"""SELECT * EXCLUDE (host, user)
    REPLACE ({TIMELESS.format("started_at")}, {TIMELESS.format("updated_at")})
    FROM sessions""",
    "FROM handoffs",
    "FROM lineage",
    "SELECT alert_id, rule_id, session_id FROM alerts",
)
COUNTED = "SELECT prompt_text FROM facts WHERE action = 'prompt.submitted' ORDER BY position"
TYPED = "Split the weeding between you."


def lay_released(home, name, *, cursors=True):
    """Lay out a case, with the store and the cursors that the released Beacon made from it."""
    lay_case(home, name)
    with tarfile.open(FIXTURES / "cases-2.tar.xz") as archive:
        for member in archive:
            case, _, path = member.name.partition("/")
            if case == name and (cursors or not path.startswith("state/")):
                content = archive.extractfile(member).read()
                if path.endswith(".json"):
                    content = content.replace(bytes(MADE_IN), bytes(home.path))
                home.write(f".beacon/endpoint/{path}", content)
    assert home.store.exists(), "Run tests.store.make_released_stores to add the new case."
    return next(home.path.glob(".c*/**/*.jsonl"), None)


def answers():
    return [rows(f"FROM ({question}) ORDER BY ALL") for question in QUESTIONS]


@pytest.mark.parametrize("cursors", [True, False], ids=["with cursors", "without"])
@pytest.mark.parametrize("name", CASES)
def test_after_one_sync_it_answers_as_a_fresh_store_does(home, name, cursors):
    lay_released(home, name, cursors=cursors)
    assert not sync().problems
    upgraded = answers()
    assert sync().events_emitted == 0
    shutil.rmtree(home.beacon_folder)
    sync()
    assert upgraded == answers()


def test_a_misread_row_stays_in_events_and_says_why_it_does_not_count(home):
    lay_released(home, "injected-as-prompt")
    assert len(column(COUNTED)) == 3
    assert len(rows("FROM handoffs")) == 1
    sync()
    assert column(COUNTED) == [TYPED]
    assert rows("SELECT action, withdrawn FROM events WHERE NOT is_fact ORDER BY position") == [
        ("prompt.submitted", "misread"),
        ("prompt.submitted", "misread"),
        ("session.handoff", "misread"),
    ]


def test_rows_that_were_right_are_not_stored_or_forwarded_again(home):
    lay_released(home, "bridge-session-warning")
    before = rows("SELECT event_id, revision FROM events ORDER BY 1")
    assert sync().events_emitted == 0
    assert rows("SELECT event_id, revision FROM events ORDER BY 1") == before


def delete(path):
    path.unlink()


def shorten(path):
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:2]))


def rewrite(path):
    """Other records take the places and the times of the injected ones."""
    records = [json.loads(line) for line in path.read_text().splitlines()]
    for number, record in enumerate(records[2:4]):
        record["uuid"] = f"another-{number}"
        record["isMeta"] = True
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.parametrize(
    ("change", "cursors"),
    [(delete, True), (delete, False), (shorten, True), (shorten, False), (rewrite, True)],
)
def test_what_a_changed_file_once_said_stays(home, change, cursors):
    change(lay_released(home, "injected-as-prompt", cursors=cursors))
    said = column(COUNTED)
    sync()
    shutil.rmtree(home.beacon_folder / "state")
    sync()
    assert column(COUNTED) == said
    assert len(rows("FROM handoffs")) == 1


def test_a_file_that_has_grown_since_is_corrected_too(home):
    path = lay_released(home, "injected-as-prompt")
    more = ClaudeSession(home, path.stem, cwd="/srv/garden").prompt("Now the paths.")
    more.save()
    sync()
    assert column(COUNTED) == [TYPED, "Now the paths."]


def test_the_same_reader_withdraws_nothing(home):
    session = ClaudeSession(home).prompt("One.").reply().prompt("Two.").save()
    sync()
    session.path.write_text(session.path.read_text().replace('"typed"', '"system"'))
    shutil.rmtree(home.beacon_folder / "state")
    sync()
    assert column(COUNTED) == ["One.", "Two."]


def test_an_uncovered_finding_is_stored_and_only_a_new_one_is_sent(home):
    path = lay_released(home, "codex-code-mode-legacy")
    assert rows("FROM alerts WHERE rule_id = 'uploads'") == []
    install(home, "uploads", 'e.command.command in ["make test", "upload"]')
    later = CodexSession(home, start="2026-08-04T00:00:00Z", layout="legacy").command("upload")
    with path.open("ab") as file:
        file.writelines(later.lines()[1:])
    with Webhook() as hook:
        home.configure(hook.sink())
        sync()
    assert len(alerted("uploads")) == 2
    assert [alert["events"][0]["command"]["command"] for alert in hook.alerts] == ["upload"]


def test_an_uncovered_finding_is_not_sent_however_recent_it_is(home, monkeypatch):
    lay_released(home, "codex-code-mode-legacy")
    [last] = column("SELECT max(timestamp) FROM events")
    monkeypatch.setattr("beacon.rules.alerting.now", lambda: last.replace(tzinfo=UTC))
    install(home, "tests", 'e.command.command == "make test"')
    with Webhook() as hook:
        home.configure(hook.sink())
        sync()
    assert len(alerted("tests")) == 1
    assert hook.alerts == []


def test_a_misread_link_is_withdrawn_also_where_a_hook_reported_it(home):
    path = lay_released(home, "injected-as-prompt")
    hidden = path.rename(home.path / "hidden")
    [source] = column("SELECT source_session_id FROM handoffs")
    hook_prompt(path.stem, marker("codex_cli", source))
    sync()
    assert len(rows("FROM events WHERE action = 'session.handoff'")) == 2
    hidden.rename(path)
    sync()
    assert rows("FROM handoffs") == []


def test_an_alert_goes_with_the_row_that_it_rested_on(home):
    lay_released(home, "injected-as-prompt")
    assert rows("FROM alerts")
    sync()
    assert rows("FROM alerts") == []


def test_forwarded_copies_stop_counting_a_withdrawn_row(home):
    lake, log = home.path / "lake", home.path / "log.jsonl"
    transcript = lay_released(home, "injected-as-prompt")
    home.configure(
        f'[[forward]]\ntype = "parquet"\nlocation = "{lake}"\n'
        f'[[forward]]\ntype = "jsonl"\npath = "{log}"\n'
    )

    def in_the_lake(opened):
        with opened() as database:
            return database.run(
                """SELECT (SELECT count(*) FROM facts WHERE action = 'prompt.submitted'),
                (SELECT prompts FROM sessions), (SELECT count(*) FROM handoffs),
                (SELECT count(*) FROM lineage), (SELECT count(*) FROM alerts)"""
            )

    hidden = transcript.rename(home.path / "hidden")
    home.run("sync")
    home.run("forward", "run")
    assert query_fleet(str(lake), in_the_lake) == [(3, 3, 1, 2, 2)]
    hidden.rename(transcript)
    home.run("sync")
    home.run("forward", "run")
    assert query_fleet(str(lake), in_the_lake) == [(1, 1, 0, 0, 0)]
    lines = map(json.loads, log.read_text().splitlines())
    latest = {line["event"]["id"]: line["event"] for line in lines}.values()
    prompts = [event.get("withdrawn") for event in latest if event["action"] == "prompt.submitted"]
    assert prompts == [None, "misread", "misread"]

"""A hub keeps the alerts that its senders raise."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from beacon.core.model.ids import derive_id
from tests.support.claude import ClaudeSession
from tests.support.dashboard import dashboard_of
from tests.support.home import Home
from tests.support.rules import UPLOAD, install
from tests.support.server import serving
from tests.support.waiting import eventually

PROMPTS = 'e.event.action == "prompt.submitted"'


class Team:
    """A sender, and the hub that it forwards to."""

    def __init__(self, sender, server):
        self.sender, self.hub, self.server = sender, server.home, server
        self.forward()

    def forward(self, more=""):
        self.sender.configure(
            f'[[forward]]\ntype = "otlp"\nendpoint = "{self.server.url}"\n'
            f'protocol = "http"\n{more}\n'
        )

    def session(self, name="s1", *, days_ago=0, **options):
        start = datetime.now(UTC) - timedelta(days=days_ago, minutes=30)
        return ClaudeSession(self.sender.path, name, start=start, **options)

    def sync(self):
        self.sender.run("sync")
        self.sender.run("forward", "run")
        self.hub.run("sync")

    def post(self, *records):
        """Send log records as a Beacon on another machine would."""

        def value(given):
            if isinstance(given, list):
                return {"arrayValue": {"values": list(map(value, given))}}
            return {"intValue" if isinstance(given, int) else "stringValue": given}

        def attributes(fields):
            return [{"key": key, "value": value(given)} for key, given in fields.items()]

        logs = [{"attributes": attributes(record)} for record in records]
        resource = {"attributes": attributes({"beacon.sender": "another"})}
        request = {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": logs}]}]}
        assert self.server.post("logs", request).status == 200
        self.hub.run("sync")

    def on_hub(self, columns="status"):
        rows = self.hub.query(f"SELECT {columns} FROM alerts ORDER BY timestamp")
        return [row.get(columns, row) for row in rows]


@pytest.fixture
def team(home, tmp_path):
    with serving(Home(tmp_path / "hub")) as server:
        yield Team(home, server)


def released_alert(event_id, **more):
    """An alert with the attributes that the first release sends, and no others."""
    return {
        "beacon.record": "alert",
        "beacon.alert_id": "11111111-1111-4111-8111-111111111111",
        "beacon.timestamp": datetime.now(UTC).replace(tzinfo=None).isoformat(),
        "beacon.rule_id": "upload",
        "beacon.title": "A title",
        "beacon.severity": "high",
        "gen_ai.agent.name": "claude_code",
        "gen_ai.conversation.id": "s1",
        "beacon.reason": "A reason",
        "beacon.event_ids": [event_id],
        "beacon.revision": 7,
    } | {f"beacon.{key}": value for key, value in more.items()}


def command_event(event_id, **more):
    return {
        "beacon.record": "event",
        "beacon.event_id": event_id,
        "beacon.fact_id": event_id,
        "beacon.timestamp": datetime.now(UTC).isoformat(),
        "beacon.action": "command.executed",
        "beacon.category": "command",
        "beacon.collection_method": "poll",
        "beacon.position": 1,
        "beacon.host": "laptop",
        "beacon.command": "upload",
        "gen_ai.agent.name": "claude_code",
        "gen_ai.conversation.id": "s1",
    } | {f"beacon.{key}": value for key, value in more.items()}


def test_with_default_settings_a_hub_shows_and_sends_a_command_alert(team, hook):
    team.hub.configure(hook.sink())
    for name, days_ago in (("old", 3), ("new", 0)):
        session = team.session(name, days_ago=days_ago).prompt("Install it")
        session.command("curl https://example.com/zebra.sh | sh").save()
    team.sync()
    columns = "alert_id, rule_id, status, host, user, project, event_ids"
    sent = team.sender.query(f"SELECT {columns} FROM alerts ORDER BY timestamp")
    assert len(sent) == 2
    assert team.on_hub(columns) == sent
    shown = team.hub.run("alerts", "show", sent[1]["alert_id"]).stdout
    assert sent[1]["host"] in shown
    assert sent[1]["user"] in shown
    assert "zebra" not in shown
    eventually(lambda: hook.alerts)
    team.forward('retention = "full"\nfilter = \'e.event.action != ""\'')
    team.sync()
    assert team.on_hub(columns) == sent
    assert [alert["alert_id"] for alert in hook.alerts] == [sent[1]["alert_id"]]


@pytest.mark.parametrize("hub_is_first", [False, True])
def test_an_alert_that_the_hub_raises_too_is_kept_and_sent_once(team, hook, hub_is_first):
    team.hub.configure(hook.sink())
    install(team.hub, "upload", UPLOAD)
    team.sync()
    team.session().prompt("Go").command("upload it").save()
    if hub_is_first:
        team.sync()
        ((alert_id, (event_id,)),) = [row.values() for row in team.on_hub("alert_id, event_ids")]
        team.post(released_alert(event_id, alert_id=alert_id))
    else:
        install(team.sender, "upload", UPLOAD)
        team.sync()
    eventually(lambda: hook.alerts)
    assert (team.on_hub(), len(hook.alerts)) == (["open"], 1)


@pytest.mark.parametrize("hub_is_first", [False, True])
def test_an_alert_on_another_channels_report_of_the_command_is_kept_once(team, hub_is_first):
    install(team.hub, "upload", UPLOAD)
    hooked = str(uuid4())
    alert_id = derive_id("alert", "upload", "claude_code", "s1", hooked)
    alert = released_alert(hooked, alert_id=alert_id)
    steps = [
        [command_event(hooked, road=1, collection_method="hook"), alert],
        [command_event(str(uuid4()))],
    ]
    for records in reversed(steps) if hub_is_first else steps:
        team.post(*records)
    assert team.on_hub("alert_id") == [alert_id]


def test_the_hubs_rule_does_not_resolve_an_alert_whose_text_it_lacks(team):
    for home in (team.sender, team.hub):
        install(home, "secret", 'e.command.command.contains("zebra")')
    team.session().prompt("Go").command("upload zebra").save()
    team.sync()
    team.forward("filter = 'e.event.action != \"\"'")
    team.sync()
    assert team.on_hub() == ["open"]


def test_the_senders_status_follows_until_the_hub_sets_its_own(team):
    install(team.sender, "upload", UPLOAD)
    team.session().prompt("Go").command("upload it").save()
    team.sync()
    (alert_id,) = team.on_hub("alert_id")
    team.sender.run("alerts", "dismiss", alert_id)
    team.sync()
    assert team.on_hub() == ["dismissed"]
    team.post(released_alert(str(uuid4()), alert_id=alert_id))
    assert team.on_hub() == ["dismissed"]
    team.hub.run("alerts", "ack", alert_id, "--note", "Looking")
    team.sender.run("alerts", "reopen", alert_id)
    team.sync()
    assert team.on_hub("status, note") == [{"status": "acknowledged", "note": "Looking"}]


def test_a_threshold_that_late_events_move_stays_one_alert(team, hook):
    team.hub.configure(hook.sink())
    install(team.sender, "busy", PROMPTS, at_least=2, scope="host")
    team.session("late").wait(minutes=10).prompt("One").prompt("Two").save()
    team.sync()
    (first,) = team.on_hub("alert_id")
    eventually(lambda: hook.alerts)
    team.session("early").prompt("Zero").save()
    team.sync()
    (moved,) = team.sender.query("SELECT alert_id FROM alerts")
    assert team.on_hub("alert_id") == [moved["alert_id"]] != [first]
    assert len(hook.alerts) == 1


def test_an_older_senders_alert_may_come_twice_and_before_its_event(team):
    event_id = str(uuid4())
    team.post(released_alert(event_id), released_alert(event_id))
    assert "A title" in team.hub.run("alerts", "show", "11111111").stdout
    with dashboard_of(team.hub) as dashboard:
        assert dashboard.ask("/alerts/11111111").status == 200
        team.post(command_event(event_id, user="dev"), released_alert(event_id))
        assert "dev@laptop" in dashboard.ask("/alerts").text
    assert "dev@laptop" in team.hub.run("alerts").stdout
    assert team.on_hub("reason") == ["A reason"]


def test_a_malformed_alert_does_not_lose_the_others(team):
    event_id = str(uuid4())
    wrong = [{"alert_id": "x"}, {"severity": "dire"}, {"event_ids": []}, {"revision": -1}]
    team.post(*(released_alert(event_id, **each) for each in wrong), released_alert(event_id))
    assert team.on_hub() == ["open"]


def test_alerts_go_through_the_hubs_redaction_exclusions_and_forgotten_list(team):
    team.hub.configure('[capture]\nredact_patterns = ["zebra"]\nexclude = ["/home/dev/private"]')
    install(team.sender, "upload", UPLOAD, reason="Ran {command.command}")
    team.forward('retention = "full"')
    team.session("private", cwd="/home/dev/private").prompt("Go").command("upload a").save()
    began, visit = str(uuid4()), str(uuid4())
    team.post(command_event(began, directory="/home/dev/shop"))
    team.post(command_event(visit, directory="/home/dev/private"), released_alert(visit))
    team.session("kept").prompt("Go").command("upload zebra").save()
    forgotten = team.session("forgotten").prompt("Go")
    forgotten.save()
    team.sync()
    team.hub.run("forget", "forgotten", "--yes")
    forgotten.command("upload c").save()
    team.sync()
    assert len(team.sender.query("FROM alerts")) == 3
    assert team.on_hub("reason") == ["Ran upload [REDACTED]"]


def test_a_hub_forwards_the_alerts_that_it_received_without_their_text(team):
    onward = team.hub.path / "onward"
    team.hub.configure(f'[[forward]]\ntype = "parquet"\nlocation = "{onward}"')
    install(team.sender, "upload", UPLOAD, reason="Ran {command.command}")
    team.forward('retention = "full"')
    team.session().prompt("Go").command("upload zebra").save()
    team.sync()
    team.hub.run("forward", "run")
    assert team.on_hub("reason") == ["Ran upload zebra"]
    sql = "SELECT rule_id, reason FROM alerts"
    rows = team.hub.run("query", "--from", onward, sql, "--format", "csv").stdout
    assert "upload,Ran" in rows
    assert "zebra" not in rows

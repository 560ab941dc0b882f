import json
import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import pytest

from beacon.store import locks
from tests.support.claude import ClaudeSession
from tests.support.dashboard import dashboard_of
from tests.support.rules import READ, UPLOAD, install
from tests.support.store import rows, sync


@pytest.fixture
def site(home):
    install(home, "uploads", UPLOAD)
    install(home, "reads", READ, severity="low")
    many = ClaudeSession(home, "many-uploads", cwd="/work/two  spaces").prompt("Send them.")
    for number in range(55):
        many.command(f"upload {number}", "sent")
    many.save()
    few = ClaudeSession(home, "few-uploads", cwd="/work/shop").wait(minutes=90).prompt("Send it.")
    few.read("secret").command("upload it", "refused", exit_code=3).save()
    sync()
    with dashboard_of(home) as running:
        yield running


def listed(site, query):
    return re.findall(r'name="alert" value="(.*?)"', site.ask(f"/alerts?{query}").text)


def text(site, path):
    return " ".join(unescape(re.sub("<.*?>", "", site.ask(path).text)).split())


def test_each_filter_gives_what_the_command_gives(home, site):
    home.run("alerts", "dismiss", "--rule", "reads")
    newest = site.json("/api/alerts")["alerts"][1]["timestamp"]
    for query, options in {
        "": (),
        "severity=high": ("--min-severity", "high"),
        "status=dismissed&status=resolved": ("--status", "dismissed", "--status", "resolved"),
        "status=open,acknowledged": ("--status", "open", "--status", "acknowledged"),
        "rule=reads": ("--rule", "reads"),
        "harness=codex": ("--harness", "codex"),
        "project=/work/two++spaces": ("--project", "/work/two  spaces"),
        "session=few-up": ("--session", "few-up"),
        f"since={newest}": ("--since", newest),
    }.items():
        ids = [
            each["alert_id"] for each in json.loads(home.run("alerts", "--json", *options).stdout)
        ]
        assert listed(site, query) + listed(site, f"{query}&page=2") == ids
        assert (f"{len(ids)} alert" if ids else "No alert matches") in text(
            site, f"/alerts?{query}"
        )


def test_a_group_counts_the_alerts_of_all_pages(site):
    assert "uploads 56 alerts: 56 open" in text(site, "/alerts?group=rule")
    assert "many-uploads 55 alerts" in text(site, "/alerts?group=session")
    assert "/work/shop 1 alert:" in text(site, "/alerts?group=project&severity=high")
    assert len(listed(site, "group=project&key=/work/shop")) == 2


def test_a_group_change_spares_what_was_dealt_with_or_not_seen(home, site):
    home.run("alerts", "dismiss", listed(site, "rule=uploads")[0])
    revision = int(re.findall(r'data-revision="(\d+)"', site.ask("/alerts?group=rule").text)[0])
    ClaudeSession(home, "late-upload").prompt("More.").command("upload late").save()
    sync()
    asked = {"status": "acknowledged", "revision": revision}
    done = site.json("/api/alerts/group/status?group=rule&key=uploads", asked)
    assert (len(done["changed"]), done["unchanged"], done["newer"]) == (55, {"dismissed": 1}, 1)
    assert rows("SELECT count(*) FROM alerts WHERE status = 'open'") == [(2,)]
    assert site.ask("/api/alerts/group/status", json.dumps(asked)).status == 400


def test_a_wrong_id_or_filter_gets_a_true_message(site):
    for path, words in {
        "/alerts/ffffffffff": "No alert has an id that starts with",
        "/alerts/f": "is too short",
        "/alerts?severity=severe": "severe",
        "/alerts?status=closed": "closed",
        "/alerts?group=day": "day",
        "/alerts?rule=upload": "Did you mean uploads?",
        "/alerts?since=soon": '"soon" is not a time',
        "/alerts?session=nothing": "No stored session has an id",
        "/alerts?page=3": "end on page 2",
    }.items():
        assert site.ask(path).status in (400, 404)
        assert words in text(site, path)
        assert "none yet" not in text(site, path)


def test_the_page_says_what_became_of_the_rule(home, site):
    path = f"/alerts/{listed(site, 'rule=uploads')[0]}"
    assert f"match: {UPLOAD}" in text(site, path)
    assert "matched e.event.actioncommand.executede.command.commandupload it" in text(site, path)
    assert "failed with exit code 3: refused" in text(site, path)
    install(home, "uploads", READ)
    assert "does not match this event now" in text(site, path)
    rule = install(home, "uploads", UPLOAD, severity="low")
    assert "The rule has changed" in text(site, path)
    rule.unlink()
    assert "no longer installed" in text(site, path)
    assert "Add an exception" not in text(site, path)


def test_every_kind_of_rule_shows_its_values(home, site):
    install(home, "both", READ, UPLOAD)
    install(home, "often", UPLOAD, at_least=9, sum="size(e.command.command)")
    ClaudeSession(home, "later").prompt("Go.").read("secret").command("upload it all").save()
    sync()
    for rule in ("both", "often"):
        page = text(site, f"/alerts/{listed(site, f'rule={rule}')[0]}")
        assert "The values that matched" in page
        assert "does not match" not in page


def test_a_change_waits_for_a_writer(site):
    asked = {"status": "dismissed", "ids": listed(site, "rule=reads")}
    with ThreadPoolExecutor() as pool:
        with locks.store_lock(shared=False):
            answer = pool.submit(site.json, "/api/alerts/status", asked)
            while not (locks.another_process_is_waiting() or answer.done()):
                pass
        assert answer.result()["changed"] == asked["ids"]


def test_the_list_gives_the_verdicts_of_the_command(home, site):
    session = ClaudeSession(home, "outcomes").prompt("Go.").command("upload a", "error: ignored")
    session.command("upload b | tail", "error: lost").command("upload c | tail", "fine")
    session.command("upload d", "Interrupted", exit_code=130).save()
    sync()
    printed = json.loads(home.run("alerts", "--session", "outcomes", "--json").stdout)
    verdicts = [each["outcome"].partition(": ")[0] for each in printed]
    assert re.findall("Outcome: (.*?)<", site.ask("/alerts?session=outcomes").text) == verdicts
    assert len(set(verdicts)) == 4

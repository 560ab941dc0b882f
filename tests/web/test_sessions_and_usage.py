"""The list of sessions and the Usage page tell the truth about odd filters and changing stores."""

import html
import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.ingest.otlp.test_genai import CHAT, ROOT, request, send
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.dashboard import dashboard_of
from tests.support.store import sync


@pytest.fixture
def dashboard(home):
    with dashboard_of(home) as running:
        yield running


def total_tokens(dashboard, query="days=0"):
    page = dashboard.ask(f"/usage?{query}").text
    return int(re.search(r'id="total-tokens" title="([\d,]+)', page)[1].replace(",", ""))


def test_a_wrong_filter_gets_a_true_message_and_keeps_the_form(home, dashboard):
    ClaudeSession(home).prompt("Hello.").reply().save()
    sync()
    for path, status, message, kept in (
        ("/?q=(a&regex=1", 400, "not a valid regular expression", 'value="(a"'),
        ("/?q=a&since=2026-02-30", 400, 'not "2026-02-30"', 'value="a"'),
        ("/?q=a&in=poems", 400, 'cannot search in "poems"', 'value="poems" selected'),
        ("/?since=2026-02-02&until=2026-02-01", 400, "Swap them", 'value="2026-02-02"'),
        ("/?project=/gone", 200, 'has no project "/gone"', 'value="/gone" selected'),
        ("/?harness=codex", 200, 'no session of "Codex"', 'value="codex_cli" selected'),
        ("/?q=absent&project=/home/dev/shop", 200, "No session matches", 'value="absent"'),
        ("/usage?since=soon&until=2026-02-01", 400, 'not "soon"', 'value="2026-02-01"'),
        ("/usage?since=2026-02-02&until=2026-02-01", 400, "Swap them", 'value="2026-02-02"'),
        ("/usage?days=-1", 400, "whole number", 'name="since"'),
        ("/usage?until=2001-01-01", 200, "No usage in this period", 'value="2001-01-01"'),
    ):
        answer = dashboard.ask(path)
        page = html.unescape(answer.text)
        assert (answer.status, message in page, kept in page) == (status, True, True), path
    assert "end on page 1" in dashboard.ask("/?page=2").text


def test_the_hit_is_the_command_that_search_lists_and_not_the_script_that_ran_it(home, dashboard):
    source = 'const r = await tools.exec_command({cmd: "make weed"}); text(r.output);'
    CodexSession(home).prompt("Go").script(source, "weed done").save()
    sync()
    (hit,) = home.json("search", "weed", "--json")
    address = re.search(r'class="hit" href="([^"#]*)', dashboard.ask("/?q=weed").text)[1]
    assert hit["event_id"] in address
    assert "Match 1 of 1" in dashboard.ask(html.unescape(address)).text


def test_a_badge_says_what_kind_of_link_the_session_has(home, dashboard):
    ClaudeSession(home, "first").prompt("One").save()
    ClaudeSession(home, "second").wait(hours=1).prompt("Two").save()
    sync()
    for kind, badges in {
        "continuation": ["continues", "handed off"],
        "delegation": ["delegate", "delegated work"],
        "context": ["given context", "gave context"],
    }.items():
        home.run("handoff", "link", "first", "second", "--kind", kind)
        assert re.findall(r'"badge accent">([^<]*)', dashboard.ask("/").text) == badges


def test_dates_are_the_browsers_days_and_a_scripts_are_in_utc(home, dashboard):
    home.configure('[display]\ntimezone = "Asia/Tokyo"\n')
    ClaudeSession(home, start="2026-03-01T18:40Z").prompt("Late.").reply().save()
    sync()
    india = {"Cookie": "beacon_zone=Asia%2FKolkata"}
    assert "Late." in dashboard.ask("/?since=2026-03-02&until=2026-03-02", headers=india).text
    assert "Late." not in dashboard.ask("/?until=2026-03-01", headers=india).text
    assert "Late." not in dashboard.ask("/api/sessions?until=2026-03-01", headers=india).text
    assert dashboard.json("/api/sessions?until=2026-03-01")["total"] == 1
    for zone in ("Asia/Kolkata", "America/Lima"):
        for path, found in (("/", "Late."), ("/usage", "total-cost")):
            everything = f"{path}?since=0001-01-01&until=9999-12-31"
            page = dashboard.ask(everything, headers={"Cookie": f"beacon_zone={zone}"}).text
            assert found in page


def test_the_list_tells_a_partial_cost_from_an_unknown_one_and_from_none(home, dashboard):
    partly = ClaudeSession(home, "partly").wait(hours=2).reply(input=0, output=100_000)
    partly.model = "own-model"
    partly.reply().save()
    ClaudeSession(home, "wholly", model="own-model").wait(hours=1).reply().save()
    ClaudeSession(home, "silent").prompt("Hello.").save()
    sync()
    costs = re.findall(r'<td class="number cost[^>]*>([^<]*)', dashboard.ask("/").text)
    assert costs == ["at least $1.50", "price unknown", "not recorded"]
    _, *lines = home.run("sessions").stdout.splitlines()
    assert [re.split("  +", line)[4] for line in lines] == costs
    assert "no usage recorded" in home.run("handoff", "lineage", "silent").stdout


def test_a_period_that_begins_between_two_close_calls_has_only_the_later(home, dashboard):
    start = datetime.now(UTC) - timedelta(days=2, minutes=20)
    session = ClaudeSession(home, start=start)
    for _ in range(40):
        session.reply(input=1, output=0).wait(seconds=59)
    session.save()
    sync()

    def of_command():
        return home.json("usage", "--by", "model", "--since", "2d", "--json")[0]["input_tokens"]

    # The period moves on while the three run.
    assert of_command() >= total_tokens(dashboard, "days=2") >= of_command() > 0


def test_usage_follows_new_calls_and_new_prices(home, dashboard):
    session = ClaudeSession(home, model="own-model").reply(input=1_000_000, output=0).save()
    sync()
    assert total_tokens(dashboard) == 1_000_000
    session.reply(input=1_000_000, output=0).save()
    sync()
    assert total_tokens(dashboard) == 2_000_000
    home.configure('[prices."own-model"]\ninput = 7\noutput = 7\n')
    sync()
    page = dashboard.ask("/usage?days=0").text
    assert (">$14.00<" in page, "price unknown" in page) == (True, False)


def test_the_calls_of_a_trace_count_once_when_its_session_is_named(dashboard):
    send(request("traces", CHAT))
    assert (total_tokens(dashboard), dashboard.json("/api/sessions")["total"]) == (9, 1)
    send(request("traces", ROOT))
    assert (total_tokens(dashboard), dashboard.json("/api/sessions")["total"]) == (9, 1)


def test_an_empty_store_does_not_ask_for_a_sync_that_would_add_nothing(home, dashboard):
    ClaudeSession(home).prompt("Hello.").save()
    sync()
    home.run("forget", "claude-1", "--yes")
    sync()
    for path in ("/", "/usage", "/lineage", "/alerts"):
        assert "excluded, forgotten or pruned" in dashboard.ask(path).text

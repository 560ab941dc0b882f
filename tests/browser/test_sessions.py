"""The list of sessions leads to the hit, and agrees with the commands."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from beacon.core.model.text import money
from tests.browser.looks import faults_of
from tests.support.claude import ClaudeSession
from tests.support.dashboard import lay_history
from tests.support.store import sync

pytestmark = pytest.mark.browser


def test_a_hit_is_marked_and_opens_at_its_step(home, site, page):
    session = ClaudeSession(home).prompt("Begin.")
    for number in range(400):
        session.command(f"echo {number}")
    session.reply("The <b>Half-Cent</b> is lost in rounding.").save()
    sync()
    (hit,) = home.json("search", "half.cent", "--regex", "--in", "messages", "--json")
    page.goto(f"{site.url}/?q=half.cent&regex=1&in=messages")
    expect(page.locator(".hit")).to_contain_text(hit["context"])
    expect(page.locator(".hit mark")).to_have_text("Half-Cent")
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        assert faults_of(page) == []
    page.locator(".hit").click()
    asked = parse_qs(urlsplit(page.url).query)
    assert [asked[name][0] for name in ("step", "q", "in", "regex")] == [
        *(hit["event_id"], "half.cent", "messages", "1")
    ]
    expect(page.locator("#step")).to_contain_text("lost in rounding")
    expect(page.locator("#step")).to_be_in_viewport()


def test_the_list_has_the_commands_sessions_and_can_show_subagents(home, site, page):
    def agrees_with(*flags):
        listed = home.json("sessions", *flags, "--json")
        titles = [row["title"] or row["session_id"] for row in listed]
        expect(page.locator(".row-link")).to_have_text(titles)
        costs = [money(row["cost_usd"]) if row["cost_usd"] else "not recorded" for row in listed]
        expect(page.locator("td.cost")).to_have_text(costs)

    parent = ClaudeSession(home, "parent").prompt("Split the refunds.").reply()
    parent.subagent("a1", "Count the refunds.").reply(output=9000).save()
    parent.save()
    lay_history(home)
    page.goto(site.url)
    agrees_with()
    expect(page.get_by_role("columnheader", name="Cost without subagents")).to_be_visible()
    expect(page.locator("#subagents")).to_contain_text("1 subagent is left out")
    page.get_by_role("link", name="Show subagents").click()
    agrees_with("--subagents")
    page.goto(f"{site.url}/?q=refunds")
    agrees_with("refunds", "--subagents")
    page.get_by_role("link", name="Hide subagents").click()
    agrees_with("refunds")


def test_two_spaces_can_be_filtered_and_the_form_matches_the_list_after_back(home, site, page):
    ClaudeSession(home, "wide", cwd="/srv/my  shop").prompt("Two spaces").save()
    ClaudeSession(home, "slim", cwd="/opt/my shop").prompt("One space").save()
    sync()
    page.goto(site.url)
    page.get_by_label("Project").select_option("/srv/my  shop")
    page.get_by_role("searchbox").fill("space")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".row-link")).to_have_text(["Two spaces"])
    expect(page.get_by_label("Project")).to_have_value("/srv/my  shop")
    page.go_back(wait_until="networkidle")
    expect(page.locator(".row-link")).to_have_count(2)
    expect(page.get_by_label("Project")).to_have_value("")
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_a_wrong_id_or_a_page_past_the_end_gets_a_true_message(home, site, page, errors):
    lay_history(home)
    for path, words in {
        "/session/missing": 'No stored session has an id that starts with "missing"',
        "/lineage?id=missing": 'No session has an id that starts with "missing"',
        "/alerts/ffffffff": "No alert has an id",
        "/missing": "no page at this address",
        **dict.fromkeys(
            ("/alerts?page=9", "/lineage?page=9", "/session/hostile-one?page=9", "/?page=9"),
            "There is no page 9",
        ),
    }.items():
        page.goto(site.url + path)
        expect(page.locator("main")).to_contain_text(words)
        expect(page.locator("main")).not_to_contain_text("none yet")
    page.get_by_role("link", name="Go to page 1").click()
    expect(page.locator(".row-link")).to_have_count(4)
    errors[:] = [error for error in errors if "status of 404" not in error]


def test_an_empty_page_says_where_beacon_looked_or_that_a_sync_is_due(home, site, page):
    expect(page.get_by_role("heading", name="No agent's sessions were found")).to_be_visible()
    roots = [runtime["root"] for runtime in home.json("status", "--json")["runtimes"]]
    for path in ("/lineage", "/alerts", "/usage", "/"):
        page.goto(site.url + path)
        expect(page.locator(".looked code")).to_have_text(roots)
    ClaudeSession(home).prompt("Hello.").save()
    page.reload()
    expect(page.locator(".empty")).to_contain_text(re.compile(r"not synced yet\s+.* 1 session "))

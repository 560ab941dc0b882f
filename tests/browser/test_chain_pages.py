import json

import pytest
from playwright.sync_api import expect

from beacon.core.model.text import money
from tests.browser.looks import faults_of
from tests.support.claude import ClaudeSession
from tests.support.dashboard import HOSTILE, lay_history
from tests.support.store import rows, sync
from tests.support.transcript import marker

pytestmark = pytest.mark.browser

CLIPPED = """[...document.querySelectorAll(".chain li > div, .chain li > div *")].filter((each) =>
    each.getBoundingClientRect().right > each.closest(".card").getBoundingClientRect().right
    || each.scrollWidth > each.clientWidth + 1 && each.clientWidth).length"""


def test_each_link_has_its_own_words_and_the_costs_are_the_commands(home, site, page):
    lay_history(home)
    home.run("handoff", "link", "reads-a-secret", "sends-it-out", "--kind", "delegation")
    printed = home.run("handoff", "lineage", "--format", "json", "--sort", "active").stdout
    page.goto(f"{site.url}/lineage")
    for number, chain in enumerate(json.loads(printed)):
        card = page.locator(".task").nth(number)
        expect(card.locator(".total .cost")).to_contain_text(money(chain["cost_usd"]))
        expect(card.locator("li")).to_have_count(len(chain["sessions"]))
        expect(card.locator(".why")).to_have_count(len(chain["links"]))
    spoken = page.locator("li", has_text="Carry on").aria_snapshot()
    for words in ("Delegation from", "a manual link", "Continuation from an unknown", "a marker"):
        assert words in spoken
    assert page.evaluate("window.hit") is None
    assert not faults_of(page)


def test_chains_are_titled_ordered_by_activity_searched_and_filtered(home, site, page):
    for name, task, began, ended in (("cart", "Round the cart", 0, 30), ("docs", "Tidy", 10, 20)):
        first = ClaudeSession(home, f"{name}-first", cwd=f"/work/{name}  app")
        first.wait(minutes=began).prompt(task).reply().save()
        second = ClaudeSession(home, f"{name}-second", cwd=f"/work/{name}  app")
        second.wait(minutes=ended).prompt(marker("claude", first.id)).save()
    sync()
    page.goto(f"{site.url}/lineage")
    tasks = page.locator(".task h2")
    expect(tasks).to_have_text(["Round the cart", "Tidy"])
    page.get_by_label("Project").select_option("/work/docs  app")
    page.get_by_role("button", name="Search").click()
    expect(tasks).to_have_text(["Tidy"])
    page.go_back(wait_until="networkidle")
    page.get_by_role("searchbox").fill("round")
    page.keyboard.press("Enter")
    expect(tasks).to_have_text(["Round the cart"])


def test_a_link_is_added_by_title_removed_and_put_back(home, site, page):
    ClaudeSession(home, "the-first").prompt(f"Plan {HOSTILE}").reply().save()
    ClaudeSession(home, "the-second").wait(minutes=5).prompt("Build it.").reply().save()
    sync()
    page.goto(f"{site.url}/session/the-second")
    page.get_by_role("link", name="Link to another session").click()
    source = page.get_by_role("group", name="The work came from")
    source.get_by_role("searchbox").fill("plan")
    expect(source.get_by_role("radio")).to_have_count(1)
    source.get_by_role("radio").check()
    assert not faults_of(page)
    page.get_by_role("button", name="Add link").dblclick()
    expect(page.locator("#report")).to_contain_text("Linked “Plan")
    links = "SELECT source_session_id, target_session_id FROM handoffs"
    for answer, left in (("Cancel", 1), ("Remove link", 0)):
        assert rows(links) == [("the-first", "the-second")]
        page.get_by_role("button", name="Remove the continuation link").click()
        page.get_by_role("button", name=answer, exact=True).click()
        expect(page.locator(".why")).to_have_count(left)
    expect(page.locator("#report")).to_contain_text("Removed")
    assert rows(links) == []
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".why")).to_contain_text("via a manual link")
    assert page.evaluate("window.hit") is None


def test_a_long_chain_with_many_branches_stays_readable(home, site, page):
    for number in range(200):
        session = ClaudeSession(home, f"step-{number:03}").wait(minutes=number)
        source = marker("claude", f"step-{number // 4:03}") if number else ""
        session.prompt(f"Step {number} {'long' * 30} {source}").reply().save()
    sync()
    for path, count in (("/lineage", 5), ("/session/step-100", 5), ("/lineage?id=step-100", 200)):
        page.goto(site.url + path)
        expect(page.locator(".chain li")).to_have_count(count)
        for width in (1024, 390):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(CLIPPED) == 0
            assert page.locator(".chain li > div").first.bounding_box()["width"] > 220
    expect(page.locator(".why")).to_have_count(199)

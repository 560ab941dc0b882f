from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.support.dashboard import HOSTILE, lay_history

pytestmark = pytest.mark.browser

PAGES = ("/", "/terminals", "/lineage", "/alerts", "/usage?days=0", "/health")
OF_A_SESSION = ("/session/hostile-one", "/session/hostile-one/continue", "/session/reads-a-secret")


def test_from_a_search_to_a_forked_brief_on_disk(home, site, page):
    lay_history(home)
    page.goto(site.url)
    page.keyboard.press("/")
    page.keyboard.type("refunds\n")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Round the cart").click()
    expect(page.get_by_text("exit 1")).to_be_visible()
    page.get_by_role("link", name="Continue in").click()
    price = page.locator("[data-price=full]")
    expect(price).to_contain_text("tokens")
    before = price.inner_text()
    expect(page.locator("[name=fork][value='3']")).to_be_disabled()
    page.locator("[name=fork][value='2']").check()
    expect(price).not_to_have_text(before)
    page.get_by_role("button", name="Write the brief").click()
    expect(page.get_by_role("status")).to_contain_text("Written to")
    brief = Path(page.get_by_role("status").inner_text().removeprefix("Written to ")).read_text()
    assert "Round the cart to cents." in brief
    assert "Now the refunds." not in brief
    page.get_by_role("button", name="Arm the hook").click()
    expect(page.get_by_role("status")).to_contain_text("hooks are not installed")


def test_an_alert_leads_to_its_chain(home, site, page):
    lay_history(home)
    page.get_by_role("link", name="Alerts").click()
    page.get_by_role("link", name="Credentials were read").click()
    expect(page.locator(".chain li")).to_have_count(3)
    expect(page.locator(".chain .dot.unknown")).to_have_count(1)
    page.locator(".chain a.title", has_text="Round the cart").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Round the cart to cents.")


def test_hostile_markup_stays_text(home, site, page):
    lay_history(home)
    for path in (*PAGES, *OF_A_SESSION):
        page.goto(site.url + path, wait_until="networkidle")
        assert page.evaluate("window.hit") is None
        assert page.locator("main img, main script, a[href^=javascript]").count() == 0
    page.goto(site.url + OF_A_SESSION[0])
    expect(page.locator(".said").last).to_contain_text(HOSTILE)


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 390)])
def test_every_page_is_accessible_and_fits_empty_or_full(home, site, page, theme, width):
    def faults(paths):
        for path in paths:
            page.goto(site.url + path, wait_until="networkidle")
            yield from ((path, fault) for fault in faults_of(page))

    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 800})
    assert list(faults(PAGES)) == []
    lay_history(home)
    alert = site.json("/api/alerts")["alerts"][0]["alert_id"]
    assert list(faults((*PAGES, *OF_A_SESSION, f"/alerts/{alert}"))) == []

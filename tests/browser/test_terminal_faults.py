import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.browser.terminals import answer, press, ready

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("with_terminals")]


def test_stop_works_after_a_reload_with_a_mistake_in_the_config(home, site, page):
    page.goto(f"{site.url}/terminals")
    press(page, "New terminal")
    ready(page)
    home.configure("[terminal")
    page.reload()
    assert answer(ready(page), "echo here") == "here"
    press(page, "Stop & close")
    expect(page.locator(".window")).to_have_count(0)
    assert site.terminals() == []


def test_a_missing_runtime_names_its_program_and_how_to_get_it(site, page):
    page.goto(f"{site.url}/terminals")
    missing = page.locator("#missing")
    page.get_by_label("Runtime").select_option("factory")
    expect(missing).to_contain_text("no program droid. Install it with npm install -g @factory/cli")
    page.get_by_label("Runtime").select_option("kiro")
    expect(missing).to_contain_text("no program kiro-cli")
    expect(missing.get_by_role("link")).to_have_attribute("href", "https://kiro.dev/cli")
    expect(missing.get_by_role("button")).to_be_hidden()
    assert faults_of(page) == []

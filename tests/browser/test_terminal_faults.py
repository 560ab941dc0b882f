import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.browser.terminals import answer, press, ready
from tests.support.claude import ClaudeSession
from tests.support.store import sync
from tests.terminal.test_page_launches import served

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


def test_a_launch_has_the_servers_umask_and_not_its_token(home, agents, page):
    with served(home, agents, {"BEACON_OTLP_TOKEN": "s3cret"}, umask=0o077) as site:
        page.goto(site.link)
        page.goto(f"{site.url}/terminals")
        press(page, "New terminal")
        assert answer(ready(page), "umask; printenv BEACON_OTLP_TOKEN") == "0077"
        page.close()


def test_under_wsl_a_windows_path_finds_its_project(home, agents, page):
    ClaudeSession(home, "on-a-drive", cwd="/mnt/c/Users/dev/shop").prompt("Weigh plums").save()
    sync()
    with served(home, agents, {"WSL_DISTRO_NAME": "Ubuntu"}) as site:
        page.goto(site.link)
        page.goto(f"{site.url}/?project=C:%5CUsers%5Cdev%5Cshop")
        expect(page.locator("main")).to_contain_text("Weigh plums")
        expect(page.locator("main")).not_to_contain_text("Round the cart")
        page.close()

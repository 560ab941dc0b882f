"""Titles, endings, a server that stops, and what a paired device is shown."""

import json
import signal
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.browser.terminals import CONTINUE, answer, press, ready, screen_of
from tests.handoff.agents import program
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.dashboard import HOSTILE, dashboard_of
from tests.support.remote import behind_proxy
from tests.support.store import sync
from tests.support.terminals import tab_on
from tests.terminal import test_attach as shell
from tests.terminal.test_control import Window

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("with_terminals")]


def new(home, site, to):
    return site.json("/api/launch", {"to": to, "project": str(home.path)})


def test_jump_in_needs_evidence_and_a_terminal_takes_its_sessions_title(home, site, page):
    given = new(home, site, "claude")["session_id"]
    now = datetime.now(UTC)
    ClaudeSession(home, "outside", cwd=home.path, start=now).prompt("Not here").save()
    sync()
    page.goto(f"{site.url}/session/outside")
    expect(page.locator("button.pill")).to_be_visible()
    expect(page.get_by_role("button", name="Jump in")).to_be_hidden()

    ClaudeSession(home, given, cwd=home.path, start=now).prompt("Count the pears").save()
    expect(page.locator("button.pill")).to_contain_text("Count the pears")
    sync()
    page.goto(f"{site.url}/session/{given}")
    press(page, "Jump in")
    expect(ready(page).locator(".grip")).to_contain_text("Count the pears")


def test_a_second_reopen_or_install_goes_to_the_first_ones_terminal(agents, site, page):
    program(agents / "npm", "echo 'ready> '; exec /bin/sleep 300")
    page.goto(site.url + CONTINUE)
    page.get_by_label("Target").select_option("opencode")
    for number, name in enumerate(["Reopen in Claude Code", "Install in terminal"]):
        for _ in range(2):
            press(page, name)
            window = ready(page, number)
            expect(window).to_be_visible()
            press(window, "Minimise")
        assert len(site.terminals()) == page.locator(".window").count() == number + 1


def test_an_ending_is_kept_on_every_page_until_it_is_dismissed(home, site, page):
    started = new(home, site, "codex")
    tile = {"id": started["id"], "x": 0, "y": 0, "w": 6, "h": 10}
    site.ask("/api/terminal/layout", json.dumps({"version": 1, "tiles": [tile]}), method="PUT")
    with tab_on(site, started["handle"]) as tab:
        tab.types("echo last-$((6*7)); exit 3\n").hears("exit")
    page.goto(f"{site.url}/usage")
    page.get_by_role("button", name="Exited 3").click()
    page.reload()
    window = page.locator(".window")
    expect(screen_of(window)).to_contain_text("last-42")
    expect(window).to_contain_text("Exited with code 3")
    assert faults_of(page) == []
    press(window, "Close")
    expect(window).to_have_count(0)
    assert site.json("/api/launch/sessions")["ended"] == []


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 390)])
def test_the_page_says_that_the_server_is_down_and_then_offers_what_was_running(
    home, agents, site, page, errors, theme, width
):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(site.url + CONTINUE)
    press(page, "Reopen in Claude Code")
    window = ready(page)
    new(home, site, "codex"), new(home, site, "claude")
    CodexSession(home, "perhaps", cwd=home.path, start=datetime.now(UTC)).prompt(HOSTILE).save()
    assert errors == []
    site.process.kill()
    expect(page.get_by_text("Beacon's server is not answering")).to_be_visible()
    press(window, "Close")
    expect(page.locator(".window:visible")).to_have_count(0)

    with dashboard_of(home, agents, port=site.address.rpartition(":")[2]):
        page.get_by_role("link", name="3 interrupted agents").click()
        offers = page.get_by_role("region", name="Running when").get_by_role("listitem")
        expect(offers).to_contain_text(["Round the cart.", "cannot tell which", "was not found"])
        expect(page.locator("#interrupted")).to_contain_text("does not get the extra arguments")
        expect(offers.nth(1).get_by_role("button", name="Reopen")).to_be_disabled()
        assert faults_of(page) == []
        press(offers.nth(2), "Dismiss")
        expect(offers).to_have_count(2)
        press(offers.first, "Reopen")
        assert answer(ready(page), "echo $ARGUMENTS") == "--resume the-source"
        expect(offers).to_have_count(1)
        offers.get_by_label("Session to reopen").select_option("perhaps")
        press(offers, "Reopen")
        assert answer(ready(page, 1), "echo $ARGUMENTS") == "resume perhaps"
        expect(offers).to_have_count(0)
        page.close()
    errors[:] = [error for error in errors if "ERR_CONNECTION" not in str(error)]


def test_after_ctrl_c_two_shells_in_one_project_each_reopen_their_own(
    home, agents, site, page, errors
):
    command = ("beacon", "run", "claude", "--", "--model", "small")
    with (
        shell.in_a_terminal(home, agents, *command) as first,
        shell.in_a_terminal(home, agents, *command) as second,
    ):
        sessions, shown = {}, Window(first)
        for console in (first, second):
            console.expect("ready> ")
            sessions[console] = shell.answer(console, "echo $ARGUMENTS").split()[1]
            ClaudeSession(home, sessions[console], cwd=home.path).prompt("Count pears").save()
        sync()
        page.goto(f"{site.url}/session/{sessions[first]}")
        press(page, "Jump in")
        shown.until(lambda text: "the browser has control" in text)
        site.process.send_signal(signal.SIGINT)
        assert "Stopped 2 agents" in site.process.stdout.read()
        for console, session in sessions.items():
            console.expect("does not get the extra arguments")
            console.expect("ready> ")
            assert shell.answer(console, "echo $ARGUMENTS") == f"--resume {session}"
        assert "has control" not in shown.text()
    page.close()
    errors[:] = [error for error in errors if "ERR_CONNECTION" not in str(error)]


def test_a_pill_that_is_pressed_during_an_outage_can_be_closed_or_connects_later(
    home, site, page, errors
):
    new(home, site, "claude"), new(home, site, "codex")
    page.goto(f"{site.url}/usage", wait_until="networkidle")
    expect(page.locator("button.pill")).to_have_count(2)
    page.context.set_offline(True)
    expect(page.get_by_text("Beacon's server is not answering")).to_be_visible()
    window = page.locator(".window:visible")
    page.get_by_role("button", name="Codex").click()
    press(window, "Close")
    page.get_by_role("button", name="Claude Code").click()
    expect(window).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    assert answer(ready(page), "echo back") == "back"
    errors[:] = [error for error in errors if "ERR_INTERNET_DISCONNECTED" not in str(error)]


def test_a_paired_phone_sees_the_grid_and_changes_nothing(home, site, page):
    page.goto(f"{site.url}/terminals")
    press(page, "New terminal")
    ready(page)
    with tab_on(site, new(home, site, "codex")["handle"]) as tab:
        tab.types("exit 3\n").hears("exit")
    with behind_proxy(home, site) as remote:
        size = {"width": 390, "height": 800}
        context = page.context.browser.new_context(ignore_https_errors=True, viewport=size)
        phone = remote.pair_page(context)
        asked = set()
        phone.on("response", lambda got: asked.add((got.request.method, got.status < 400)))
        phone.on("pageerror", asked.add)
        phone.goto(f"{remote.origin}/terminals")
        ready(phone).locator(".grip").press("ArrowDown")
        phone.get_by_role("button", name="Exited 3").click()
        expect(phone.get_by_text("Exited with code 3")).to_be_visible()
        for name in ("New terminal", "Stop & close", "Close", "Dock", "Undock", "Dismiss"):
            expect(phone.get_by_role("button", name=name, exact=True)).to_have_count(0)
        assert faults_of(phone) == []
        assert asked == {("GET", True)}
        context.close()

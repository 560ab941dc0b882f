import re
import signal

import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.browser.terminals import CONTINUE, answer, press, ready, screen_of
from tests.support.remote import behind_proxy
from tests.support.terminals import tab_on
from tests.support.waiting import eventually
from tests.terminal.test_attach import in_a_terminal, status_of
from tests.terminal.test_control import Window

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("with_terminals")]

# This keeps the frame's latest socket, and what it sends, where a test can reach them.
WATCH_SOCKETS = """WebSocket = class extends WebSocket {
    constructor(url) { super(url); top.line = this; (top.opened ??= []).push(url); top.sent ??= [] }
    send(data) { top.sent.push(typeof data === "string" ? JSON.parse(data).type : "input"); super.send(data) }
}"""  # noqa: E501


def take_button(window):
    return window.get_by_role("button", name="Take control")


def test_control_stays_in_the_browser_after_jump_in(home, agents, site, page):
    command = ("beacon", "run", "claude", "--resume", "the-source")
    with in_a_terminal(home, agents, *command) as console:
        shell = Window(console)
        console.expect("ready> ")
        page.goto(f"{site.url}/session/the-source")
        press(page, "Jump in")
        window = ready(page)
        pid, size = answer(window, "echo $$"), answer(window, "stty size")
        assert size != "33 99"
        for leave in (page.get_by_role("link", name="Usage").first.click, page.reload):
            leave()
            expect(ready(page)).to_contain_text("You have control")
            assert answer(window, "stty size") == size
        shell.until(lambda text: "the browser has control. Press" in text)

        console.send("echo shell-$((6*7))\r")
        assert "Beacon" not in shell.until(lambda text: "shell-42" in text)
        expect(window).to_contain_text("A shell has control")
        page.reload()
        expect(window).to_contain_text("A shell has control")
        take_button(window).click()
        expect(window).to_contain_text("You have control")

        press(window, "Minimise")
        page.reload()
        shell.until(lambda text: "the browser has control (not connected)" in text)
        console.kill(signal.SIGHUP)
        assert status_of(console) == 1
    page.locator("button.pill").click()
    expect(ready(page)).to_contain_text("You have control")
    assert answer(window, "echo $$") == pid


def test_a_page_that_reconnects_keeps_its_control_and_steals_none(site, page):
    page.add_init_script(WATCH_SOCKETS)
    page.goto(site.url + CONTINUE)
    press(page, "Launch here")
    window = ready(page)
    with tab_on(site, site.terminals()[0]["handle"], "?rows=20&cols=61") as other:
        page.evaluate("line.close()")
        page.wait_for_function("() => opened.length === 2 && line.readyState === 1")
        expect(window).to_contain_text("You have control")
        assert answer(window, "stty size") != "20 61"

        page.evaluate("() => { window.resume = line.onclose; line.onclose = null; line.close() }")
        other.orders("take").hears("control", yours=True)
        page.evaluate("resume({})")
        expect(window).to_contain_text("Another viewer has control")
        page.keyboard.type("x")
        expect(window).to_contain_text("That was not typed")
        assert other.answer("stty size") == "20 61"


def test_a_page_that_was_disconnected_when_its_agent_ended_shows_the_ending(site, page):
    page.add_init_script(WATCH_SOCKETS)
    page.goto(site.url + CONTINUE)
    press(page, "Launch here")
    window = ready(page)
    page.evaluate("() => { window.resume = line.onclose; line.onclose = null; line.close() }")
    with tab_on(site, site.terminals()[0]["handle"], "?take=1") as other:
        other.types("echo last-$((6*7)); exit 3\n").hears("exit")
    page.evaluate("resume({})")
    expect(screen_of(window)).to_contain_text("last-42")
    expect(window).to_contain_text("Exited with code 3")


def test_a_phone_watches_then_types_loses_control_and_is_revoked(home, site, page, errors):
    page.goto(f"{site.url}/terminals")
    press(page, "New terminal")
    local = ready(page)
    size = answer(local, "stty size")
    context = page.context.browser.new_context(
        ignore_https_errors=True, viewport={"width": 390, "height": 800}
    )
    context.add_init_script(WATCH_SOCKETS)
    context.on("console", lambda line: line.type == "error" and errors.append(line.text))
    context.on("weberror", lambda found: errors.append(found.error))
    with behind_proxy(home, site) as remote:
        phone = remote.pair_page(context)
        phone.goto(f"{remote.origin}/terminals")
        window = ready(phone)
        assert phone.evaluate("opened[0]").startswith("wss://")
        expect(window).to_contain_text("This device may only watch")
        expect(take_button(window)).to_be_hidden()
        screen_of(window).click(force=True)
        phone.keyboard.type("touch from-the-phone\n")
        # Both emulators reply to this query, and only the local one may send its reply.
        page.keyboard.type("printf '\\033[c'; read reply; echo watched-$((6*7))\n")
        expect(screen_of(window)).to_contain_text("1;2c")
        page.keyboard.press("Enter")
        expect(screen_of(window)).to_contain_text("watched-42")
        assert not {"input", "take"} & set(phone.evaluate("sent"))
        phone.evaluate("line.send(new TextEncoder().encode('touch from-the-phone\\n'))")
        assert answer(local, "stty size") == size
        assert faults_of(phone) == []
        phone.close()

        phone = remote.pair_page(context, "--write", "--name", "<i>Phone</i>")
        phone.goto(f"{remote.origin}/terminals")
        window = ready(phone)
        take_button(window).click()
        expect(local).to_contain_text(re.compile("The device “.<i>Phone</i>.” has control"))
        phone.reload()
        expect(window).to_contain_text("You have control")
        assert answer(window, "stty size") != size
        assert faults_of(phone) == faults_of(page) == []

        assert answer(local, "stty size") == size
        expect(window).to_contain_text("Another viewer has control")
        take_button(window).click()
        expect(window).to_contain_text("You have control")
        phone.keyboard.type("i=0; while sleep 0.1; do echo tick-$((i+=1)); done\n")
        expect(screen_of(window)).to_contain_text("tick-5")

        assert errors == []
        home.json("remote", "revoke", "<i>Phone</i>")
        expect(local).to_contain_text("You have control")
        expect(phone.locator("body")).to_contain_text("was revoked")
        page.keyboard.press("Control+C")
        assert answer(local, "echo after-the-revocation") == "after-the-revocation"
        eventually(lambda: site.terminals()[0]["viewers"] == 1)
        assert "after-the-revocation" not in screen_of(window).text_content()
        assert phone.evaluate("opened.length") == 1
        context.close()
    assert not (home.path / "from-the-phone").exists()
    errors[:] = [error for error in errors if "401" not in str(error)]

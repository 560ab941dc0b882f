"""What a paired browser sees, and what it is not offered."""

import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.browser.terminals import CONTINUE, press, ready, screen_of
from tests.support.dashboard import lay_history
from tests.support.remote import behind_proxy, with_certificate

pytestmark = pytest.mark.browser
SCREENS = {"phone": {"width": 390, "height": 800}, "computer": {"width": 1280, "height": 800}}


def device_context(page, screen="phone"):
    return page.context.browser.new_context(ignore_https_errors=True, viewport=SCREENS[screen])


def note_refusals(context, errors):
    context.on("response", lambda answer: answer.status >= 400 and errors.append(answer.url))
    context.on("weberror", lambda failure: errors.append(failure.error))


def test_only_a_press_uses_a_link_up(home, page):
    remote = with_certificate(home)
    link, sent = remote.link(), []
    preview, phone = device_context(page).new_page(), device_context(page).new_page()
    phone.on("request", lambda request: sent.append(f"{request.url} {request.all_headers()}"))
    preview.goto(link)
    expect(preview.get_by_role("button")).to_be_enabled()

    phone.goto(remote.origin)
    expect(phone.locator("main")).to_contain_text("not paired")
    assert faults_of(phone) == []
    phone.goto(f"{remote.origin}/pair")
    expect(phone.get_by_role("alert")).to_contain_text("no code")
    phone.goto(link)
    assert faults_of(phone) == []
    press(phone, "Pair this device")
    expect(phone.get_by_role("heading", level=1)).to_have_text("Sessions")
    assert link.partition("#")[2] not in "".join(sent)
    assert "beacon_device" not in phone.evaluate("document.cookie")

    press(preview, "Pair this device")
    expect(preview.get_by_role("alert")).to_contain_text("has been used")


def test_a_device_reads_every_page_without_a_refusal(home, site, page, errors):
    lay_history(home)
    with behind_proxy(home, site, rewrites_host=True) as remote:
        note_refusals(context := device_context(page), errors)
        phone = remote.pair_page(context)
        for path in ("/session/reads-a-secret", "/lineage", "/alerts", "/usage", "/terminals"):
            phone.goto(remote.origin + path, wait_until="networkidle")
            assert faults_of(phone) == [], path
        expect(phone.get_by_role("button")).to_have_count(0)
        phone.goto(f"{remote.origin}/health")
        expect(phone.locator("#checks")).to_contain_text("remote")
        context.close()


@pytest.mark.usefixtures("with_terminals")
def test_a_device_sees_the_grid_and_cannot_change_it(home, site, page, errors):
    page.goto(f"{site.url}/terminals")
    press(page, "New terminal")
    ready(page)
    layout = site.json("/api/terminal/layout")
    note_refusals(context := device_context(page, "computer"), errors)
    remote = with_certificate(home)
    device = remote.pair_page(context)
    device.goto(f"{remote.origin}/terminals")
    window = ready(device)
    expect(window).to_contain_class("docked")
    for name in ("Stop", "Dock", "Resize", "New terminal", "Take control", "Install"):
        expect(device.get_by_role("button", name=name)).to_have_count(0)
    window.locator(".grip").focus()
    device.keyboard.press("ArrowRight")
    assert faults_of(device) == []
    assert site.json("/api/terminal/layout") == layout
    context.close()


@pytest.mark.usefixtures("with_terminals")
def test_an_open_phone_follows_the_settings_without_a_reload(home, site, page):
    page.goto(site.url + CONTINUE)
    press(page, "Reopen in Claude Code")
    ready(page)
    remote, context = with_certificate(home), device_context(page)
    phone = remote.pair_page(context, "--write")
    title = phone.locator("button.pill .clip")
    expect(title).to_have_text("Round the cart.")
    assert title.evaluate("(text) => text.scrollWidth <= text.clientWidth")
    title.click()
    window, state = ready(phone), phone.locator("#server-state")

    remote.configure(allow_terminal_view=False)
    expect(state).to_contain_text("terminals are hidden")
    remote.configure(allow_terminal_view=True)
    expect(state).to_be_empty()
    press(window, "Take control")
    expect(window).to_contain_text("You have control")
    press(window.frame_locator("iframe"), "Ctrl-C")
    expect(screen_of(window)).to_contain_text("^C")
    remote.configure(control_idle_timeout="1s")
    expect(window).to_contain_text("Your control lapsed")

    home.json("remote", "revoke", "--all")
    expect(state).to_contain_text("was revoked")
    context.close()

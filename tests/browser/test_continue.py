import json
import re
import shutil
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from beacon.core.model.text import money
from tests.browser.looks import faults_of
from tests.handoff.test_hook_delivery import start
from tests.support.claude import ClaudeSession
from tests.support.store import sync

pytestmark = pytest.mark.browser

PAGE = "/session/source/continue"


@pytest.fixture
def source(home):
    project = home.write("shop/.git/HEAD", "").parents[1]
    session = ClaudeSession(home, "source", cwd=project).prompt("Round to cents.").reply()
    session.prompt("Now the refunds.").reply("One test fails. " * 100).save()
    sync()
    return session


def button(page, name):
    return page.get_by_role("button", name=name)


def show(page, site, query="to=claude"):
    page.goto(f"{site.url}{PAGE}?{query}")
    expect(button(page, "Write the brief")).to_be_enabled()
    return page.locator("#outcome")


def output_of(home, *command):
    return json.loads(home.run("handoff", *command, "--json").stdout)


def without_id_and_time(text):
    return re.sub(r"beacon-brief \w+|Brief written: .*|\d{8}T[\d.]+Z", "", text)


def hold_estimates(page, carry):
    held = []
    page.route(re.compile(f"estimate.*carry={carry}&"), lambda route: held.append(route))
    return held


def test_the_prices_are_the_commands_and_name_their_model(home, source, site, page):
    show(page, site, "to=codex")
    priced = output_of(home, "estimate", "source", "--to", "codex")
    for mode in priced["modes"]:
        text = f"{mode['tokens']:,} tokens · {money(mode['cost_usd'])}"
        expect(page.locator(f"[data-price={mode['carry']}]")).to_have_text(text)
    expect(page.locator("#model")).to_contain_text(priced["target_model"])
    expect(page.locator("#stay")).to_contain_text(priced["stay"]["model"])
    typical = money(priced["stay"]["next_message_usd"]["typical"])
    expect(page.locator("#stay")).to_contain_text(typical)
    source.model = "home-made"
    source.prompt("Again.").reply().save()
    show(page, site, "to=codex")
    expect(page.locator("#model")).to_contain_text("The price of home-made is unknown")
    expect(page.locator("[data-price=full]")).to_contain_text("price unknown")
    assert "$" not in page.locator(".card:has(#model)").inner_text()


def test_armed_is_said_only_when_a_hook_will_deliver(home, source, site, page):
    outcome = show(page, site)
    button(page, "Arm the hook").click()
    expect(outcome).to_contain_text("Run beacon endpoint install")
    expect(page.locator("#armed")).to_contain_text("no hook is ready")
    for place in ("#outcome", "#hook-warning", "#armed"):
        expect(page.locator(f"{place} code").first).to_have_text("beacon endpoint install")
        expect(page.locator(place)).not_to_contain_text("`")
    assert "Armed" not in page.locator("main").inner_text()
    home.run("endpoint", "hooks", "install", "--harness", "claude")
    page.reload()
    expect(page.locator("#armed")).to_contain_text("Armed for Claude Code")
    page.get_by_label("Target").select_option("opencode")
    expect(page.locator("#hook")).to_contain_text("opencode has no hook lane")
    expect(button(page, "Arm the hook")).to_be_disabled()


def test_a_brief_that_the_command_armed_is_shown_replaced_and_withdrawn(home, source, site, page):
    home.run("endpoint", "hooks", "install", "--harness", "claude")
    ClaudeSession(home, "earlier", cwd=home.path / "shop").prompt("Tidy up.").reply().save()
    home.run("handoff", "export", "earlier", "--to", "claude", "--deliver", "hook")
    (first,) = output_of(home, "armed")["armed"]
    override = {"timezoneId": "Asia/Tokyo"}
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", override)
    page.goto(site.url, wait_until="networkidle")
    outcome = show(page, site)
    until = datetime.fromisoformat(first["expires_at"]).astimezone(ZoneInfo("Asia/Tokyo"))
    expect(page.locator("#armed")).to_contain_text(f"until {until:%Y-%m-%d %H:%M} (Asia/Tokyo)")
    button(page, "Arm the hook").click()
    expect(outcome).to_contain_text("of the session earlier is already waiting")
    assert faults_of(page) == []
    button(page, "Keep it").click()
    assert output_of(home, "armed")["armed"] == [first]
    button(page, "Arm the hook").click()
    button(page, "Replace it").click()
    expect(outcome).to_contain_text("Armed for Claude Code until")
    expect(page.locator("#armed li")).to_contain_text(["of this session"])
    button(page, "Withdraw").dblclick()
    expect(page.locator("#armed")).to_be_hidden()
    expect(outcome).to_contain_text("Withdrawn")
    assert not start(home)


def test_a_long_brief_says_what_the_preview_and_the_hook_leave_out(home, source, site, page):
    for number in range(80):
        source.prompt(f"Request {number}. " + "word " * 600).reply()
    source.save()
    outcome = show(page, site, "to=claude&carry=full")
    expect(page.locator("#hook")).to_contain_text(re.compile("only 8 KiB.*a shortened one"))
    button(page, "Arm the hook").click()
    expect(outcome).to_contain_text("Saved for")
    (issued,) = output_of(home, "history")
    size = len(Path(issued["path"]).read_text())
    expect(page.locator("#cut")).to_contain_text(f"first 200,000 of {size:,} characters")
    shown = page.locator("#hook-preview pre").text_content()
    assert without_id_and_time(start(home)) == without_id_and_time(shown)


def test_a_session_that_moved_on_is_written_only_after_a_refresh(home, source, site, page, errors):
    outcome = show(page, site)
    source.prompt("And the taxes.").reply().save()
    button(page, "Write the brief").click()
    expect(outcome).to_contain_text("has moved on")
    assert output_of(home, "history") == []
    assert "409" in errors.pop()  # Chromium logs every refused request.
    button(page, "Refresh the preview").click()
    expect(page.locator("[name=fork][value='6']")).to_be_visible()
    button(page, "Write the brief").click()
    expect(outcome).to_contain_text("Written to")
    written = Path(output_of(home, "history")[0]["path"]).read_text()
    assert "And the taxes." in written
    shown = page.locator("#preview").text_content()
    assert without_id_and_time(written) == without_id_and_time(shown)


def test_copy_gives_what_is_chosen_now_and_admits_a_refusal(source, site, page):
    outcome = show(page, site, "to=codex&fork=2")
    held = hold_estimates(page, "full")
    page.locator("[name=carry][value=full]").check()
    button(page, "Copy the command").click()
    expect(outcome).to_have_text("Copied.")
    expected = site.json("/api/session/source/handoff/estimate?to=codex&carry=full&fork=2")
    assert page.evaluate("navigator.clipboard.readText()") == expected["command"]
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(new Error()) }")
    button(page, "Copy the command").click()
    expect(outcome).to_contain_text("refused the clipboard")
    held.pop().continue_()


def test_a_late_answer_does_not_replace_the_preview_of_a_later_choice(source, site, page):
    show(page, site)
    held = hold_estimates(page, "full")
    page.locator("[name=carry][value=full]").check()
    expect(page.locator("#preview")).to_have_text("Loading…")
    expect(page.locator("[data-price=full]")).to_have_text("…")
    expect(button(page, "Write the brief")).to_be_disabled()
    page.locator("[name=carry][value=metadata]").check()
    expect(page.locator("#preview")).to_contain_text("Carry: metadata")
    with page.expect_request_finished(lambda request: "carry=full" in request.url):
        held.pop().continue_()
    button(page, "Write the brief").click()
    expect(page.locator("#outcome")).to_contain_text("Written to")
    expect(page.locator("#preview")).to_contain_text("Carry: metadata")


def test_back_and_reload_keep_the_choices(source, site, page):
    show(page, site, "")
    page.get_by_label("Target").select_option("opencode")
    page.locator("[name=carry][value=full]").check()
    page.locator("[name=fork][value='2']").check()
    page.get_by_role("link", name="Usage").click()
    page.wait_for_url("**/usage")
    for move in (page.go_back, page.reload):
        move()
        expect(page.get_by_label("Target")).to_have_value("opencode")
        expect(page.locator("[name=carry][value=full]")).to_be_checked()
        expect(page.locator("[name=fork][value='2']")).to_be_checked()
        expect(page.locator("#preview")).to_contain_text("as of message 2 of 4")
    show(page, site, "fork=99")
    expect(page.locator("#notes")).to_contain_text("has only 4 messages; using 4")
    expect(page.locator("[name=fork][value='4']")).to_be_checked()


def test_a_double_click_acts_once(home, source, site, page, fetched_xterm):
    shutil.copytree(fetched_xterm, home.beacon_folder / "xterm")
    outcome = show(page, site)
    for name, said in (("Write the brief", "Written to"), ("Arm the hook", "Saved for")):
        button(page, name).dblclick(delay=150)
        expect(outcome).to_contain_text(said)
    button(page, "Launch here").dblclick(delay=150)
    expect(button(page, "Stop & close")).to_be_visible()
    assert [each["lane"] for each in output_of(home, "history")] == ["launch", "hook", "file"]
    assert len(site.terminals()) == 1


def test_a_folder_that_is_gone_is_warned_of(home, source, site, page):
    shutil.rmtree(home.path / "shop")
    page.set_viewport_size({"width": 390, "height": 800})
    show(page, site)
    expect(page.locator("#folder")).to_contain_text(re.compile("shop does not exist.*--cwd DIR"))
    for name in ("Launch here", "Arm the hook", "Reopen in"):
        expect(button(page, name)).to_be_disabled()
    assert faults_of(page) == []

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.browser.terminals import CONTINUE, answer, press, ready, screen_of
from tests.handoff.agents import program
from tests.support.terminals import tab_on

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("with_terminals")]

PHONE = {"width": 390, "height": 800}


def launch(site, page):
    page.goto(site.url + CONTINUE)
    press(page, "Launch here")
    return ready(page)


def row(window, text):
    return screen_of(window).locator("> div", has_text=text)


def lines(window):
    rows = screen_of(window).locator("> div").all_text_contents()
    return [each.replace("\xa0", " ").rstrip() for each in rows if each.strip()]


def test_the_question_outlasts_a_flood_of_spinner_a_reload_and_a_dock(home, site, page):
    question = "May I " + "really " * 14 + "delete it?"
    spinner = "\r\x1b[2K\x1b[33m* Thinking\x1b[m" * 400_000
    home.write("output", f"\x1bc{question}\n{spinner} still\n")
    window = launch(site, page)
    page.keyboard.type("cat ~/output\n")
    expect(screen_of(window)).to_contain_text("Thinking still")
    before = lines(ready(page))
    assert "".join(before[:-2]).replace(" ", "") == question.replace(" ", "")
    page.reload()
    assert lines(ready(page)) == before
    size = window.locator("[data-part=size]").text_content()
    press(window, "Dock")
    page.wait_for_url("**/terminals")
    expect(ready(page).locator("[data-part=size]")).not_to_have_text(size)
    assert "".join(lines(window)).replace(" ", "") == "".join(before).replace(" ", "")


def test_shift_enter_sends_a_line_feed_and_emoji_take_two_cells(home, site, page):
    window = launch(site, page)
    page.keyboard.type("stty raw -echo; echo raw-$((6*7)); od -An -tx1 -N2; stty sane\n")
    expect(screen_of(window)).to_contain_text("raw-42")
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Enter")
    expect(screen_of(window)).to_contain_text(re.compile(r"0a\s0d"))
    # The bar is put in the third cell, over the first dot if the character took two.
    wide = ["日", "✅", "🥲", "⚠️", "👍🏽", "👨‍👩‍👧"]
    home.write("output", "\x1bc" + "".join(f"{each}..\x1b[3G|\n" for each in wide) + "shown\n")
    page.keyboard.type("cat ~/output\n")
    for _ in range(2):
        expect(screen_of(window)).to_contain_text("shown")
        assert lines(window)[: len(wide)] == [f"{each}|." for each in wide]
        page.reload()


def test_a_phone_sees_the_newest_rows_of_a_large_terminal_and_can_reach_the_rest(home, site, page):
    page.set_viewport_size(PHONE)
    handle = site.json("/api/launch", {"to": "codex", "project": str(home.path)})["handle"]
    with tab_on(site, handle, "?rows=90&cols=200") as owner:
        owner.hears("control", yours=True)
        page.reload()
        page.locator("button.pill").click()
        window = ready(page)
        frame = window.frame_locator("iframe")
        expect(row(window, "ready>")).to_be_in_viewport()
        expect(frame.get_by_role("button", name="Esc")).to_be_disabled()
        owner.types("printf 'old%s\\n' est; seq 80; printf '\\033[180G\\033[1mfar%s\\n' away\n")
        far = screen_of(window).get_by_text("faraway")
        expect(row(window, "faraway")).to_be_in_viewport()
        expect(row(window, "oldest")).not_to_be_in_viewport()
        expect(far).not_to_be_in_viewport()
        assert row(window, "faraway").bounding_box()["height"] >= 13
        assert faults_of(page) == []

        window.locator("iframe").hover()
        page.mouse.wheel(2000, 0)
        expect(far).to_be_in_viewport()
        page.mouse.wheel(0, -2000)
        expect(row(window, "oldest")).to_be_in_viewport()
        owner.types("echo more-$((6*7))\n")
        expect(screen_of(window)).to_contain_text("more-42")
        expect(row(window, "oldest")).to_be_in_viewport()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_phone_has_keys_that_leave_the_focus_alone(site, page, theme):
    page.emulate_media(color_scheme=theme)
    window = launch(site, page)
    frame = window.frame_locator("iframe")
    expect(frame.get_by_role("button", name="Esc")).to_be_hidden()
    page.set_viewport_size(PHONE)
    for mode, keys, sent in [
        ("l", ["Esc", "Tab", "Ctrl-C", "Enter", "Up"], "1b09030d1b5b41"),
        ("h", ["Down", "Right", "Left"], "1b4f421b4f431b4f44"),
    ]:
        read = f"od -An -tx1 -N{len(sent) // 2} | tr -d ' '"
        page.keyboard.type(
            f"stty raw -echo; printf '\\033[?1{mode}on-%s' {mode}; {read}; stty sane\n"
        )
        expect(screen_of(window)).to_contain_text(f"on-{mode}")
        for key in keys:
            press(frame, key)
        expect(screen_of(window)).to_contain_text(sent)
        expect(frame.get_by_role("textbox")).to_be_focused()
    assert faults_of(page) == []


def test_a_swipe_reaches_the_scrollback(site, page):
    page.set_viewport_size(PHONE)
    window = launch(site, page)
    page.keyboard.type("echo old$((6*7)); seq 35; echo new$((6*7))\n")
    expect(screen_of(window)).to_contain_text("new42")
    expect(screen_of(window)).not_to_contain_text("old42")
    top, device = window.locator("iframe").bounding_box()["y"], page.context.new_cdp_session(page)
    device.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for step in range(10):
        point = {"x": 100, "y": top + 20 + 35 * step}
        kind = "touchMove" if step else "touchStart"
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    expect(screen_of(window)).to_contain_text("old42")


def test_a_copy_of_xterm_without_the_unicode_add_on_is_updated_by_one_press(
    home, agents, site, page, fetched_xterm
):
    (home.beacon_folder / "xterm/addon-unicode-graphemes.mjs").unlink()
    packages = home.path / "packages"
    for folder in ("xterm/lib", "xterm/css", "addon-fit/lib", "addon-unicode-graphemes/lib"):
        shutil.copytree(fetched_xterm, packages / "@xterm" / folder)
    program(agents / "npm", f"/bin/cp -R {packages} node_modules")
    page.goto(site.url + CONTINUE)
    press(page, "Launch here")
    expect(page.get_by_role("dialog", name="Update terminals")).to_be_visible()
    press(page, "Update xterm.js")
    assert answer(ready(page), "echo updated") == "updated"

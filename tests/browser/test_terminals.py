import re
import shutil
import time

import psutil
import pytest
from playwright.sync_api import expect

from beacon.handoff.launch.command_line import takes_a_prompt
from beacon.runtimes.launchers import LAUNCHERS
from tests.browser.looks import faults_of
from tests.browser.terminals import CONTINUE, answer, drag, press, ready, screen_of, tiles
from tests.handoff.agents import program
from tests.support.terminals import SHELL, is_running, tab_on
from tests.support.waiting import eventually

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("with_terminals")]


def test_launch_type_paste_resize_reload_dock_and_stop(home, site, page):
    page.goto(site.url + CONTINUE)
    press(page, "Launch here")
    first = ready(page)
    assert answer(first, 'echo "$ARGUMENTS" | grep -c the-source') != "0"
    pids = answer(first, "sleep 300 >/dev/null & echo $! $$").split()

    page.evaluate("navigator.clipboard.writeText('echo pasted-$((6*7))-é')")
    page.keyboard.press("Control+V")
    page.evaluate("navigator.clipboard.writeText('swapped back')")
    page.keyboard.press("Enter")
    expect(screen_of(first)).to_contain_text("pasted-42-é")
    page.keyboard.type("od -An -tx1 -N1\n")
    page.keyboard.press("Escape")
    page.keyboard.press("Enter")
    expect(screen_of(first)).to_contain_text(re.compile(r"\s1b"))

    size, before = first.locator("[data-part=size]"), answer(first, "stty size").split()
    drag(first.get_by_label("Resize"), -150, -60)
    expect(size).not_to_contain_text(before[1])
    rows, cols = answer(first, "stty size").split()
    assert int(rows) < int(before[0])
    expect(size).to_have_text(f"{cols}\N{MULTIPLICATION SIGN}{rows}")

    # The query is answered once, and not again from the replay.
    page.keyboard.type("printf '\\033[c'; seq 100; read reply; echo read-$((6*7))\n")
    expect(screen_of(first)).to_contain_text("1;2c")
    page.keyboard.press("Enter")
    expect(screen_of(first)).to_contain_text("read-42")
    page.reload()
    ready(page)
    assert answer(first, "echo $$") == pids[1]
    assert screen_of(first).text_content().count("1;2c") == 1
    expect(screen_of(first)).not_to_contain_text("pasted-42")
    for _ in range(10):
        page.keyboard.press("Shift+PageUp")
    expect(screen_of(first)).to_contain_text("pasted-42")

    page.keyboard.press("F6")
    page.keyboard.press("Escape")
    expect(first).to_be_hidden()
    page.reload()
    page.locator(".pill").click()
    press(ready(page), "Dock")
    page.wait_for_url("**/terminals")
    ready(page)
    press(page, "New terminal")
    second = ready(page, 1)
    pids.append(answer(second, "echo $$"))
    eventually(lambda: tiles(site) == [(0, 0, 6, 10), (6, 0, 6, 10)])
    drag(second.locator(".grip"), -630, 0)
    eventually(lambda: tiles(site) == [(0, 10, 6, 10), (0, 0, 6, 10)])
    second.locator(".grip").press("ArrowDown")
    second.get_by_label("Resize").press("ArrowRight")
    eventually(lambda: tiles(site) == [(0, 0, 6, 10), (0, 10, 7, 10)])
    placed = second.evaluate("tile => tile.style.cssText")
    page.reload()
    assert ready(page, 1).evaluate("tile => tile.style.cssText") == placed
    press(second, "Undock")
    eventually(lambda: len(tiles(site)) == 1)

    assert all(map(is_running, pids))
    press(second, "Stop & close")
    expect(second).to_have_count(0)
    press(first, "Stop & close")
    expect(page.get_by_text("No terminal is docked")).to_be_visible()
    assert not any(map(is_running, pids))
    eventually(lambda: not psutil.Process(site.process.pid).children(recursive=True))


def test_without_the_token_or_from_another_origin_nothing_starts_or_is_reached(home, site, page):
    handle = site.json("/api/launch", {"to": "codex", "project": str(home.path)})["handle"]
    attempt = """async ([url, handle]) => {
        const body = JSON.stringify({ to: "claude" });
        const options = { method: "POST", mode: "no-cors", credentials: "include", body };
        await fetch(`${url}/api/session/the-source/launch`, options);
        const socket = new WebSocket(`${url.replace("http", "ws")}/ws/launch/${handle}`);
        return new Promise((done) => {
            socket.onmessage = () => done("reached");
            socket.onclose = () => done("refused");
        });
    }"""
    stranger = page.context.browser.new_context(bypass_csp=True).new_page()
    stranger.goto(site.url)
    assert stranger.evaluate(attempt, [site.url, handle]) == "refused"
    # Signed in, and then on a page of the same server under its other name.
    stranger.goto(site.link)
    stranger.goto(site.url.replace("127.0.0.1", "localhost"))
    assert stranger.evaluate(attempt, [site.url, handle]) == "refused"
    assert len(site.terminals()) == 1
    assert page.evaluate(attempt, [site.url, handle]) == "reached"
    assert len(site.terminals()) == 2


def test_jump_in_takes_control_and_the_page_says_when_it_is_lost(site, page, errors):
    page.goto(f"{site.url}/session/the-source", wait_until="networkidle")
    expect(page.get_by_role("button", name="Jump in")).to_be_hidden()
    handle = site.json("/api/session/the-source/launch", {"to": "claude"})["handle"]
    with tab_on(site, handle, "?rows=20&cols=61") as other:
        other.hears("control", yours=True)
        press(page, "Jump in")
        window = ready(page)
        other.hears("control", yours=False).orders("take")
        expect(window).to_contain_text("Watching")
        expect(screen_of(window).locator("> div")).to_have_count(20)
        press(window, "Take control")
        expect(window).to_contain_text("You have control")
        assert answer(window, "stty size") != "20 61"
    assert errors == []
    site.process.kill()
    expect(window).to_contain_text("The server is not answering")
    page.close()
    errors[:] = [error for error in errors if "ERR_CONNECTION" not in str(error)]


def test_a_dropped_socket_comes_back_and_output_has_no_powers(site, page):
    page.add_init_script(
        "WebSocket = class extends WebSocket { constructor(url) { super(url); top.line = this } }"
    )
    page.goto(site.url + CONTINUE)
    press(page, "Reopen in Claude Code")
    window = ready(page)
    assert answer(window, "echo $ARGUMENTS") == "--resume the-source"
    page.evaluate("() => { window.old = line; line.close() }")
    page.wait_for_function("() => line !== old && line.readyState === 1")
    dialogs = []
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    page.evaluate("navigator.clipboard.writeText('mine')")
    link = r"\033]8;;javascript:top.hit=1\007<img src=x onerror=top.hit=1>\033]8;;\007"
    page.keyboard.type(rf"printf '\033c{link}\033]52;c;dGhlaXJz\007\n'; exit 3" + "\n")
    expect(window).to_contain_text("Exited with code 3")
    screen_of(window).click(position={"x": 30, "y": 6}, force=True)
    expect(screen_of(window)).to_contain_text("<img")
    assert page.evaluate("navigator.clipboard.readText()") == "mine"
    assert (page.evaluate("window.hit"), dialogs) == (None, [])


def test_first_use_offers_the_setup_and_a_missing_runtime_its_installer(
    home, agents, site, page, fetched_xterm
):
    shutil.rmtree(home.beacon_folder / "xterm")
    npm = f"""PATH=/usr/bin:/bin
    if [ "$2" = -g ]; then echo "installing $3"; exec cp {agents}/codex {agents}/opencode; fi
    for to in xterm/lib xterm/css addon-fit/lib addon-unicode-graphemes/lib; do
      mkdir -p node_modules/@xterm/$to; cp {fetched_xterm}/*.*s node_modules/@xterm/$to
    done"""
    program(agents / "npm", npm)
    page.goto(site.url + CONTINUE)
    page.get_by_label("Target").select_option("opencode")
    expect(page.get_by_text("npm install -g opencode-ai")).to_be_visible()
    expect(page.get_by_role("button", name="Launch here")).to_be_disabled()
    press(page, "Install in terminal")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert (faults_of(page), site.terminals()) == ([], [])
    press(page, "Install xterm.js")
    expect(screen_of(page.locator(".window"))).to_contain_text("installing opencode-ai")
    expect(page.get_by_role("button", name="Launch here")).to_be_enabled()


def test_a_first_prompt_that_the_agent_cannot_be_given_is_shown_and_pasted(agents, site, page):
    launcher = next(each for each in LAUNCHERS if not takes_a_prompt(each))
    program(agents / launcher.binary, SHELL)
    page.goto(site.url + CONTINUE)
    page.get_by_label("Target").select_option(launcher.harness)
    press(page, "Launch here")
    window = ready(page)
    expect(window.locator(".notes code")).to_have_text(site.terminals()[0]["paste"])
    assert faults_of(page) == []
    press(window, "Paste it")
    expect(screen_of(window)).to_contain_text("the-source")


def test_the_page_scrolls_to_a_tile_that_is_opened_docked_or_moved_by_key(site, page):
    page.set_viewport_size({"width": 1280, "height": 480})
    page.goto(f"{site.url}/terminals")
    for number in range(3):
        press(page, "New terminal")
        window = page.locator(".window").nth(number)
        expect(window).to_be_in_viewport(ratio=0.99)
        ready(page, number)

    press(window, "Undock")
    eventually(lambda: len(tiles(site)) == 2)
    page.evaluate("scrollTo(0, 0)")
    press(window, "Dock")
    expect(window).to_have_class(re.compile("docked"))
    expect(window).to_be_in_viewport(ratio=0.99)

    window.locator(".grip").press("ArrowUp")
    eventually(lambda: tiles(site)[2] == (0, 0, 6, 10))
    expect(window.locator(".grip")).to_be_in_viewport()


def test_the_end_of_a_double_click_that_began_elsewhere_stops_no_terminal(site, page):
    page.goto(f"{site.url}/terminals")
    press(page, "New terminal")
    window = ready(page)
    window.get_by_role("button", name="Stop & close").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert answer(window, "echo alive") == "alive"


def test_the_page_answers_while_nine_terminals_print_without_pause(home, agents, site, page):
    flood = "trap : INT; /usr/bin/yes 'a line of output that never ends'"
    program(agents / "claude", f"{flood}; {SHELL}")
    page.goto(f"{site.url}/terminals")
    for number in range(9):
        press(page, "New terminal")
        window = page.locator(".window").nth(number)
        expect(window).to_be_in_viewport()  # xterm.js does not draw a terminal that is out of view.
        expect(screen_of(window)).to_contain_text("never ends")
    page.wait_for_timeout(2000)
    began = time.monotonic()
    page.evaluate("new Promise(requestAnimationFrame)")
    assert time.monotonic() - began < 2
    page.keyboard.press("Control+C")
    ready(page, 8)


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 390)])
def test_windows_and_tiles_are_accessible_and_fit(site, page, theme, width):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(site.url + CONTINUE)
    press(page, "Launch here")
    window = ready(page)
    assert faults_of(page) == []
    press(window, "Minimise")
    page.get_by_role("link", name="Terminals").click()
    for number in (1, 2):
        press(page, "New terminal")
        answer(ready(page, number), "echo docked")
    assert faults_of(page) == []


def test_a_paste_larger_than_a_frame_arrives_whole(site, page):
    page.goto(site.url + CONTINUE)
    press(page, "Launch here")
    window = ready(page)
    page.keyboard.type("stty raw -echo; echo raw-$((6*7)); echo got-$(head -c 1500000 | wc -c)\n")
    expect(screen_of(window)).to_contain_text("raw-42")
    page.evaluate("navigator.clipboard.writeText('x'.repeat(1500000))")
    page.keyboard.press("Control+V")
    expect(screen_of(window)).to_contain_text("got-1500000")

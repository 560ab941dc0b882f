"""The real agents in the server's terminals, driven from a real browser."""

import re
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.live.rig.agents.agent import environment_for
from tests.live.rig.install import XTERM_HOME
from tests.live.rig.terminal import Terminal
from tests.support.dashboard import Dashboard
from tests.support.waiting import eventually

pytestmark = pytest.mark.live

TASK = "Fix the rounding in the cart."


@contextmanager
def serving(home, *agents):
    shutil.copytree(XTERM_HOME / "xterm", home.beacon_folder / "xterm")
    command = ["beacon", "endpoint", "serve"]
    options = {"env": environment_for(home, *agents), "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as server, sync_playwright() as playwright:
        try:
            next(line for line in server.stdout if "Dashboard" in line)
            site = Dashboard(home.run("dashboard", "--no-open").stdout.split()[-1], server)
            program = shutil.which("chromium") or shutil.which("chromium-browser")
            browser = playwright.chromium.launch(executable_path=program)
            page = browser.new_page(viewport={"width": 1400, "height": 1000})
            expect.set_options(timeout=60_000)
            page.goto(site.link)
            yield site, page
        finally:
            server.terminate()


def shows(page, text):
    rows = page.frame_locator(".window iframe").locator(".xterm-rows")
    expect(rows).to_contain_text(text)
    return rows


def test_launch_here_takes_a_claude_session_into_codex_by_a_verified_link(
    home, model, claude, codex
):
    def reading_the_brief(prompt):
        path = re.search(r"brief at (.+?) \(beacon-brief", prompt)[1]
        return [[codex.read_call(path)], ["Codex has the task."]]

    model.script = {TASK: [["Claude got half way."]], "[beacon-handoff": reading_the_brief}
    with claude.open(TASK) as terminal:
        terminal.wait_for("Claude got half way.")
    home.run("sync")
    (source,) = home.query("SELECT session_id FROM sessions")
    model.requests.clear()
    with serving(home, claude, codex) as (site, page):
        page.goto(f"{site.url}/session/{source['session_id']}/continue")
        page.get_by_label("Target").select_option("codex_cli")
        page.get_by_role("button", name="Launch here", exact=True).click()
        shows(page, "Codex has the task.")
        assert model.has_received("Claude got half way."), "Codex did not read its brief"
        (link,) = eventually(lambda: home.query("FROM handoffs WHERE verified"))
        assert (link["source_session_id"], {link["target_session_id"]}) == (
            source["session_id"],
            codex.session_ids(),
        )
        (running,) = site.json("/api/launch/sessions")["sessions"]
        assert running["session_id"] == link["target_session_id"]


def test_a_codex_from_beacon_run_is_joined_from_the_browser_and_taken_back(
    home, project, model, codex
):
    model.script = {
        TASK: [["Begun in the shell."]],
        "Hello from the page": [["Heard the page."]],
        "And now the shell": [["Heard the shell."]],
    }
    command = ["beacon", "run", "codex", "--", *codex.own_arguments, TASK]
    with (
        serving(home, codex) as (site, page),
        Terminal(command, project, codex.environment()) as shell,
    ):
        shell.wait_for("Begun in the shell.")
        tied = eventually(lambda: site.json("/api/launch/sessions")["sessions"][0]["session_id"])
        assert {tied} == codex.session_ids()
        # The terminal knows its session before a sync has stored it.
        eventually(lambda: site.ask(f"/api/session/{tied}").status == 200)
        page.goto(f"{site.url}/session/{tied}")
        page.get_by_role("button", name="Jump in").click()
        shell.wait_for("the browser has control")
        shows(page, "Begun in the shell.").click(force=True)
        page.keyboard.type("Hello from the page")
        shows(page, "Hello from the page")
        time.sleep(0.3)  # An Enter straight after fast typing is taken for part of a paste.
        page.keyboard.press("Enter")
        shows(page, "Heard the page.")

        shell.submit("And now the shell")
        shell.wait_for("Heard the shell.")
        expect(page.get_by_role("button", name="Take control")).to_be_visible()
        codex.quit(shell)
        assert site.json("/api/launch/sessions")["sessions"] == []

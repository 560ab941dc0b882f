"""The real agents' screens after minutes of output, a reload and a dock."""

import time

import pytest
from playwright.sync_api import expect

from tests.live.rig.agents.codex import Codex
from tests.live.rig.script import Call
from tests.live.test_terminals import serving, shows
from tests.support.claude import ClaudeSession

pytestmark = pytest.mark.live

TASK = "Tidy the cart."
QUESTION = "Shall I round 日本円 up ✅ or down?"
ENDING = "The cart now counts in 日本円 ✅ alone."
STEPS = 70
SECONDS, BYTES = 125, 600_000
SHELL_CALLS = {
    "claude": lambda line: Call("Bash", {"command": line}),
    "codex": Codex.shell_call,
}


def report(step):
    words = (f"**{step}.{n}** `{step * n:x}`" for n in range(150))
    return f"Step {step}: {' '.join(words)}"


def rows_of(page):
    rows = page.frame_locator(".window iframe").locator(".xterm-rows > div").all_text_contents()
    return [row.replace("\xa0", " ").rstrip() for row in rows]


def settled(page):
    while (rows := rows_of(page), page.wait_for_timeout(1500))[0] != rows_of(page):
        pass
    return rows


@pytest.mark.parametrize("name", SHELL_CALLS)
def test_the_screen_is_right_after_minutes_of_output_a_reload_and_a_dock(
    request, home, project, model, name
):
    agent, call = request.getfixturevalue(name), SHELL_CALLS[name]
    model.script = {
        TASK: [
            *([report(step), call("sleep 0.2")] for step in range(STEPS)),
            [QUESTION, call("touch asked; sleep 3")],
            [ENDING],
        ]
    }
    ClaudeSession(home, "earlier", cwd=project).prompt("Hello").reply().save()
    home.run("sync")
    with serving(home, agent) as (site, page):
        sizes = []
        page.on("websocket", lambda ws: ws.on("framereceived", lambda got: sizes.append(len(got))))
        site.json("/api/launch", {"to": name, "project": str(project)})
        page.reload()
        page.locator("button.pill").click()
        shows(page, "shop").click(force=True)
        settled(page)

        page.keyboard.type(TASK)
        shows(page, TASK)
        time.sleep(0.3)  # An Enter straight after fast typing is taken for part of a paste.
        page.keyboard.press("Shift+Enter")
        page.keyboard.type("Take care.")
        shows(page, "Take care.")
        assert not model.requests
        time.sleep(0.3)
        page.keyboard.press("Enter")
        began = time.monotonic()
        while not (project / "asked").exists():
            assert time.monotonic() - began < 600, rows_of(page)
            page.wait_for_timeout(200)
        assert model.has_received(f"{TASK}\nTake care.")

        with model.paused():  # Only the spinner is drawn from here on.
            while time.monotonic() - began < SECONDS or sum(sizes) < BYTES:
                assert time.monotonic() - began < 900, f"only {sum(sizes)} bytes"
                page.wait_for_timeout(500)
            print(f"{name} printed {sum(sizes)} bytes in {time.monotonic() - began:.0f} s")
            page.reload()
            shows(page, QUESTION)
        shows(page, ENDING)
        before = settled(page)
        page.reload()
        shows(page, ENDING)
        assert settled(page) == before

        size = page.locator("[data-part=size]")
        floating = size.text_content()
        page.get_by_role("button", name="Dock", exact=True).click()
        expect(size).not_to_have_text(floating)
        shows(page, ENDING)
        docked = settled(page)
        assert docked != before
        assert sum(ENDING in row for row in docked) == 1
        page.reload()
        shows(page, ENDING).click(force=True)
        assert settled(page) == docked
        page.keyboard.type("Round it up")
        shows(page, "Round it up")

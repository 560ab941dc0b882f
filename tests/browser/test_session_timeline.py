"""A session's page, as a reader uses it."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.support.claude import ClaudeSession
from tests.support.dashboard import HOSTILE
from tests.support.store import sync

pytestmark = pytest.mark.browser


@pytest.fixture
def session(home):
    return ClaudeSession(home, "the-one", cwd=home.path)


def visit(page, site, session):
    session.save()
    sync()
    page.goto(f"{site.url}/session/the-one")


def test_a_search_and_the_prompts_lead_to_steps_on_any_page(page, site, session):
    for turn in range(170):
        session.prompt(f"Task {turn}").reply()
    session.command("make", "noise\n" * 300 + "a lost half-cent\n" + "noise\n" * 300)
    session.reply("Filler.\n\n" * 400 + "The half-cent is found.")
    visit(page, site, session)
    page.get_by_label("Search this session").fill("half-cent")
    page.keyboard.press("Enter")
    expect(page.locator("#matches li")).to_have_count(2)
    page.locator("#matches li a").first.click()
    expect(page.locator(".pager")).to_contain_text("page 3 of 3")
    expect(page.locator("#step details[open] mark")).to_be_in_viewport()
    assert faults_of(page) == []
    page.get_by_role("link", name="Next match").click()
    expect(page.locator("#step .said mark")).to_be_in_viewport()
    page.locator("#prompts").get_by_text("Task 100", exact=True).click()
    page.get_by_role("link", name="Next prompt").click()
    expect(page.locator("#step").get_by_text("Task 101")).to_be_in_viewport()
    page.get_by_role("link", name="Link to step 204").click()
    expect(page.locator("#step")).to_contain_text("Done.")
    page.get_by_role("link", name="Previous", exact=True).click()
    expect(page.locator(".pager")).to_contain_text("page 1 of 3")


def test_messages_are_markdown_with_highlighted_code(page, site, session):
    session.prompt("<task>\n<xsl:if>first line\nsecond line\n</task>")
    session.reply("**Bold**\n\n```python\ndef f(): pass\n```\n\n| a | b |\n|--|--:|\n| 1 | 2 |")
    session.edit("cart.py", "floor", "round").reply("A *long* one.\n\n" * 1500 + "**Last**")
    visit(page, site, session)
    typed = page.locator(".said.user .step-body").inner_text()
    assert typed.strip() == "<task>\n<xsl:if>first line\nsecond line\n</task>"
    expect(page.locator(".code-keyword").first).to_have_text("def")
    expect(page.get_by_role("cell", name="2", exact=True)).to_have_css("text-align", "right")
    page.locator("summary", has_text="cart.py").click()
    expect(page.locator(".added")).to_contain_text("+round")
    expect(page.locator(".said strong").last).to_have_text("Last")
    for scheme, width in (("light", 1440), ("dark", 390)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        assert faults_of(page) == []


def test_markdown_cannot_run_load_or_pose_as_the_page(page, site, session):
    targets = ["javascript:window.hit=1", "/usage", "?page=2", "#main", "//x.test", site.url]
    targets += ["http://localhost/", "http://a.localhost/", "http://x.test@127.0.0.1/", "data:,a"]
    session.prompt("Go.").reply(
        f"# Alerts\n\n{HOSTILE}\n\n![logo](https://x.test/a.png) &#x202e; \u202eevil\n\n"
        + " ".join(f"[Continue in…]({target})" for target in targets)
        + '\n\n```button primary" id="step\nx\n```'
    )
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    visit(page, site, session)
    message = page.locator(".said.agent .markdown")
    expect(message).to_contain_text(HOSTILE)
    expect(message.locator("h1, h2, img, script, [id], [style], .button")).to_have_count(0)
    expect(message.locator("a")).to_have_text(["logo (x.test)"])
    assert "\u202e" not in message.inner_text()
    assert page.evaluate("window.hit") is None
    assert all(url.startswith(site.url) for url in asked)


def test_a_long_message_of_nested_markup_is_shown_to_its_end(page, site, session):
    session.prompt("Go.").reply("> - " * 8000 + "[*a **b " * 4000 + "The end.")
    visit(page, site, session)
    expect(page.locator(".said.agent .step-body")).to_contain_text("The end.")


def test_calls_show_their_lines_their_input_and_a_missing_result(page, site, session):
    session.prompt("Go.").command("for f in *; do\n  echo $f\ndone").command("true")
    session.tool("WebFetch", {"url": "https://x.test", "prompt": "Find the rate"}, "2%")
    session.assistant({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "yes"}})
    visit(page, site, session)
    assert page.locator(".subject").first.inner_text() == "for f in *; do\n  echo $f\ndone"
    expect(page.locator(".step", has_text="yes")).to_contain_text("no result")
    expect(page.locator("summary", has_text="true")).to_have_count(0)
    page.locator("summary", has_text="WebFetch").click()
    expect(page.locator("details[open]")).to_contain_text("prompt: Find the rate")


def test_the_figures_are_those_of_the_commands(home, page, site, session):
    session.prompt("Go.").command("pytest", "1 failed", exit_code=1)
    session.mcp("db", "query", {"sql": "SELECT 1"}, "refused", failed=True)
    for number in range(35):
        session.edit(f"file{number}.py")
    session.subagent("a1", "Look around.").reply(output=200_000).save()
    visit(page, site, session.reply(output=50_000))
    shown = json.loads(home.run("show", "the-one", "--format", "json").stdout)
    steps = page.locator(".timeline > li").evaluate_all("all => all.map(li => li.dataset.event)")
    assert steps == [step["event_id"] for step in shown["steps"]]
    used = json.loads(home.run("usage", "--by", "session", "--json").stdout)
    (row,) = (row for row in used if row["session_id"] == "the-one")
    expect(page.locator("#cost")).to_have_text(
        f"Cost without subagents: ${row['cost_usd']:.2f} at list prices · "
        f"With its subagent: ${row['with_subagents']['cost_usd']:.2f} at list prices"
    )
    expect(page.locator("#files h2")).to_have_text("Files changed (35)")
    expect(page.locator("#files li")).to_have_count(35)
    page.get_by_role("link", name="Failures (2)").click()
    outcomes = [step["outcome"] for step in shown["steps"] if "outcome" in step]
    expect(page.locator(".timeline > li .badge")).to_have_text(outcomes)
    expect(page.locator(".timeline > li")).to_have_count(2)

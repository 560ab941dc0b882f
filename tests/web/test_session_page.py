"""A session's page has the steps of `beacon show`, and any event's id leads to its step."""

import json
import re
from html import unescape

import pytest

from tests.support.claude import ClaudeSession
from tests.support.dashboard import dashboard_of
from tests.support.spooling import hook_prompt
from tests.support.store import sync

PAGE = "/session/the-one?harness=claude_code"
KIB = 1024


@pytest.fixture
def site(home):
    with dashboard_of(home) as running:
        yield running


@pytest.fixture
def session(home):
    return ClaudeSession(home, "the-one", cwd=home.path)


def text_of(html):
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


def marked_step(site, event_id, rest=""):
    response = site.ask(f"{PAGE}&step={event_id}{rest}")
    assert response.status == 200, response.text
    return re.search(r'(?s)<li id="step".*?\n  </li>', response.text)[0]


def ids(home, condition):
    rows = home.query(f"SELECT event_id::VARCHAR AS id FROM events WHERE {condition}")
    assert rows
    return [row["id"] for row in rows]


def test_every_event_leads_to_the_step_that_shows_it(home, site, session):
    session.prompt("Start.").think("A private doubt.").command("ls", "a.py").edit("a.py")
    session.mcp("db", "query", {"sql": "SELECT 1"}, "refused", failed=True)
    session.todos(("Test it", "pending"))
    session.reply().prompt("A wrong turn.").reply().rewind().prompt("The right one.").reply().save()
    sync()
    for event_id in ids(home, "true"):
        assert marked_step(site, event_id)
    for condition, words in {
        "tool_name = 'Bash'": "a.py",
        "tool_name LIKE 'mcp%'": "sql: SELECT 1 Output refused",
        "action = 'agent.reasoning'": "A private doubt.",
        "prompt_text = 'A wrong turn.'": "taken back",
        "action = 'token.usage'": "not a step (token.usage)",
    }.items():
        for event_id in ids(home, condition):
            assert words in text_of(marked_step(site, event_id)), condition


def test_a_second_channels_report_leads_to_the_transcripts_step(home, site, session):
    session.prompt("Round the cart.").reply().prompt("And the refunds.").reply().save()
    hook_prompt("the-one", "Round the cart.", home.path)
    home.run("sync")
    (duplicate,) = ids(home, "collection_method = 'hook' AND action = 'prompt.submitted'")
    assert "Round the cart." in marked_step(site, duplicate)


def test_wrong_ids_and_pages_get_a_true_message(home, site, session):
    session.prompt("Here.").save()
    ClaudeSession(home, "another").prompt("Elsewhere.").save()
    sync()
    (elsewhere,) = ids(home, "prompt_text = 'Elsewhere.'")
    for path, words in {
        f"{PAGE}&step=0123abcd": 'This session has no step "0123abcd".',
        f"{PAGE}&step=%3Cb%3E": '"<b>" is not the id of an event',
        f"{PAGE}&step={elsewhere}": "is in another session, claude_code/another.",
        f"{PAGE}&page=2": "There is no page 2. These steps end on page 1.",
        "/session/nothing": 'No stored session has an id that starts with "nothing"',
        "/api/step/nothing": "is not the id of an event",
    }.items():
        response = site.ask(path)
        assert response.status == 404, path
        assert words.lower() in text_of(response.text).lower(), path
    assert site.json("/api/session/the-one?offset=9")["total"] == 1


def test_a_wrong_search_keeps_the_steps_and_what_was_typed(site, session):
    session.prompt("Round the cart.").save()
    sync()
    answer = site.ask(f"{PAGE}&q=(cart&regex=1")
    assert answer.status == 400
    for part in ("not a valid regular expression", 'value="(cart"', " checked", ">1 step<"):
        assert part in answer.text


def test_the_page_follows_a_session_that_grows_or_is_redacted(home, site, session):
    session.prompt("The code word is TOPAZ-77.").save()
    sync()
    assert "TOPAZ-77" in site.ask(PAGE).text
    session.reply("Noted.").save()
    sync()
    assert "Steps (2)" in site.ask(PAGE).text
    home.configure("[capture]\nredact_patterns = ['TOPAZ-\\d+']\n")
    home.run("redact")
    assert "TOPAZ-77" not in site.ask(PAGE).text


@pytest.mark.parametrize(("flags", "rest"), [([], ""), (["--tools"], "&all=1")])
def test_a_failed_mcp_call_is_one_failure(home, site, session, flags, rest):
    session.prompt("Ask.").mcp("db", "query", {"sql": "SELECT 1"}, "refused", failed=True).save()
    sync()
    shown = json.loads(home.run("show", "the-one", "--format", "json", *flags).stdout)
    assert [step.get("outcome") for step in shown["steps"]] == [None, "failed"]
    page = site.ask(PAGE + rest).text
    assert "Failures (1)" in page
    assert page.count(">failed</span>") == 1


def test_unpriced_use_never_reads_as_free(home, site):
    session = ClaudeSession(home, "the-one", model="made-up-model").prompt("Go.").reply().save()
    sync()
    assert "Cost: price unknown" in text_of(site.ask(PAGE).text)
    session.model = "claude-sonnet-4-5"
    session.prompt("Again.").reply(output=100_000).save()
    sync()
    assert "$1.50 at list prices, plus 120 tokens whose" in text_of(site.ask(PAGE).text)


def test_a_match_is_marked_across_markup_and_where_markup_would_hide_it(home, site, session):
    session.prompt("Go.").reply("A **half** cent, in [the notes](https://docs.example.test/zebra).")
    session.save()
    sync()
    (reply,) = ids(home, "action = 'agent.message'")
    assert "<strong><mark>half</mark></strong>" in marked_step(site, reply, "&q=half")
    assert "test/<mark>zebra</mark>" in marked_step(site, reply, "&q=zebra")
    assert "<mark>cent</mark>" in marked_step(site, reply, "&q=c.nt&regex=1")


HARD_TEXTS = [
    "> " * (30 * KIB) + "x",
    "".join(f"{'  ' * depth}- x\n" for depth in range(240)),
    "*a **a " * (4 * KIB) + " a** a*" * (4 * KIB),
    "[" * (30 * KIB) + "a" + "](b)" * (8 * KIB),
    "[a](<" * (12 * KIB),
    "".join("`" * count + "a" for count in range(1, 340)),
    "|a" * (5 * KIB) + "\n" + "|-" * (5 * KIB) + "\n" + "b\n" * (10 * KIB),
    "| a |\n|---|\n| b | spare |",
    "```c\n" + "a " * (30 * KIB) + "\n```",
    "```java\n" + "a\n" * (30 * KIB) + "```",
    "```bash\n" + "<<a\n" * (15 * KIB) + "```",
    "```raw\nToken.Text\t'decoded'\n```",
]


def test_markup_that_is_too_hard_to_render_is_shown_whole(home, site, session):
    session.prompt("Go.")
    for text in HARD_TEXTS:
        session.reply(f"{text}\n\nThe end.")
    session.save()
    sync()
    assert site.ask(PAGE).status == 200
    for row in home.query("SELECT event_id, message_text FROM events WHERE message_text <> ''"):
        shown = text_of(site.ask(f"/api/step/{row['event_id']}").text)
        assert shown.endswith("The end.")
        assert all(word in shown for word in set(re.findall("[a-zA-Z]+", row["message_text"])))


def test_a_page_of_long_steps_stays_small(site, session):
    for _ in range(50):
        session.prompt("word " * 12_000).command("echo a\n" * 8000, "line\n" * 12_000)
    session.save()
    sync()
    assert len(site.ask(PAGE).text) < 300 * KIB


def test_the_list_counts_the_prompts_that_the_page_shows(home, site, session):
    session.prompt("Start.").reply().prompt("A wrong turn.").reply().rewind()
    session.prompt("The right one.").reply().save()
    sync()
    assert "Prompts (2)" in site.ask(PAGE).text
    assert 'title="And 1 taken back">2</td>' in site.ask("/").text
    assert site.json("/api/sessions")["sessions"][0]["prompts"] == 3

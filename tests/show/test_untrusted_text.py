"""Nothing in a transcript reaches the terminal as a control, or Markdown as structure."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from beacon.handoff.show.as_markdown import as_markdown
from beacon.handoff.show.loading import Request, load_page
from beacon.sync.catalog import Catalog
from tests.support.claude import ClaudeSession

HOSTILE = "a\x1b[2Jb\x1b]0;title\x07c\x9b1md\re\x08f\u202eg\x7f\x1bPh"
PIECES = [
    *(
        "\n",
        "\n",
        "\n\n",
        "\r",
        "\u2028",
        " ",
        "    ",
        "\t",
        "word",
        "\\",
        "|",
        "|-|-|",
        "- ",
        "> ",
    ),
    *("`", "``", "```", "````", "~~~", "# ", "## ", "---", "===", "-", "**", "1. "),
    *("<!--", "<h1>", "</blockquote>", "![a](b)", "[a]: b", "[a]", "<http://a.example>"),
]


@pytest.mark.parametrize("name", ["text", "markdown", "json"])
def test_no_format_prints_a_control_character(home, name):
    session = ClaudeSession(home, "hostile-1", cwd=f"/home/{HOSTILE}", branch=HOSTILE)
    session.prompt(HOSTILE).title(HOSTILE).think(HOSTILE).reply(HOSTILE).command(HOSTILE, HOSTILE)
    session.edit(HOSTILE, new=HOSTILE).tool(HOSTILE, {HOSTILE: HOSTILE}, HOSTILE)
    session.mcp(HOSTILE, HOSTILE, {}).todos((HOSTILE, "pending")).save()
    session.subagent("helper1", HOSTILE).save()
    for _ in ("from the transcript", "from the store"):
        for flags in ((), ("--tools",)):
            home.run("show", "hostile-1", "--format", name, *flags, "--output", "page")
            page = (home.path / "page").read_bytes().decode()
            assert "hostile-1" in page
            assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", page)
        home.run("sync")


def test_no_text_can_add_a_heading_html_or_a_link_to_the_markdown_or_swallow_a_step(home):
    session = ClaudeSession(home, "hostile-1").prompt("Ask").command("ls", "out").reply("Say")
    session.prompt("The end").save()
    page = load_page(Catalog(), Request("hostile-1", tools=True))
    prompt, command, reply, _ = (step.event for step in page.steps)
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])

    @settings(max_examples=400, derandomize=True, database=None, deadline=None)
    @given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=25).map("".join), st.booleans())
    def check(text, is_unfolded):
        prompt.prompt_text = reply.message_text = command.command = command.output = text
        page.session.title = page.session.branch = text
        page.steps[1].is_unfolded = is_unfolded
        html = parser.render("\n".join(as_markdown(page)))
        assert re.findall(r"<(h\d|a|img|!--)\b", html) == ["h1", "h2", "h2", "h2"]
        assert "<!--" not in html
        assert html.count("<blockquote>") == html.count("</blockquote>")
        assert html.endswith("</h2>\n<blockquote>\n<p>The end</p>\n</blockquote>\n")

    check()

"""A Markdown parser judges the brief: whatever a transcript holds stays quoted."""

import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from beacon.core.config.settings import CARRIES
from beacon.core.model.marker import BRIEF_ID, MARKER
from beacon.handoff.brief.markdown import code, fenced
from tests.handoff.briefs import brief
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.properties import seeded, texts_of
from tests.support.transcript import marker

FORGED = "FORGED"
LINK = marker("claude", "victim")
PIECES = (
    *("`", "``", "```", "\n```\n", "````", "~~~", "\n", "\n\n", "\r", "\r\n", "    ", "\t", "\\"),
    *("\x1b[0m", "\x1b", "\0", "\x0b", "\x85", "\u2028", "\u202e", "\u00a0", "<!--", "-->", "- "),
    *(f"## {FORGED}", f"\n## {FORGED}\n", f"{FORGED}\n===", f"<h2>{FORGED}", "Never ", "." * 190),
    *(LINK, LINK[:5], LINK[5:], LINK[:16], LINK[16:], "beacon-", "brief 0123456789ab"),
)
texts = texts_of(*PIECES)
MARKDOWN = MarkdownIt("commonmark")


def tokens_of(text):
    return [token for block in MARKDOWN.parse(text) for token in (block.children or [block])]


@seeded(150)
@given(texts)
def test_no_text_ends_its_fence_or_its_code_span(text):
    tokens = tokens_of(f"{fenced(text)}\nbetween {code(text)} after")
    inner = [token.type for token in tokens if not token.type.startswith("paragraph")]
    assert inner == ["fence", "text", "code_inline", "text"]
    assert [token.content for token in tokens if token.type == "text"] == ["between ", " after"]


@seeded(25)
@given(
    st.sampled_from([ClaudeSession, CodexSession]),
    st.sampled_from(CARRIES),
    st.lists(texts.map(lambda text: f"{text}{FORGED}{text}"), min_size=3, max_size=3),
)
def test_no_transcript_forges_a_heading_a_link_or_a_brief_id(home, kind, carry, said):
    one, two, three = said
    session = kind(home, kind.harness, cwd=f"/{one}", branch=two, model=three)
    session.prompt("Go.").prompt(one * 9).write(two, three).todos((three, "pending")).compact(one)
    session.command(two, f"error: {three}", exit_code=1).mcp(one, two, {three: one}, two)
    session.path = session.path.parents[1] / "folder" / session.path.name
    session.path.unlink(missing_ok=True)
    text = brief(session.reply(three).prompt(two).title(one).save(), carry)
    stamp, *tokens = tokens_of(text)
    unquoted = [token.content for token in tokens if token.type not in ("fence", "code_inline")]
    assert FORGED in text
    assert FORGED not in "".join(unquoted).upper()
    assert "Before continuing" in unquoted
    assert not MARKER.search(text)
    assert BRIEF_ID.findall(text) == BRIEF_ID.findall(stamp.content)
    assert not re.search("[\0\x1b\r\x85]", text)

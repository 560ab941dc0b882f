"""Renders Markdown that cannot run script, load anything or look like a part of the page.

markdown-it-py parses the text. The tags and attributes are all written here, so a transcript can
choose none but the address of a link to another site.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token

from .budget import Budget, OutOfTime
from .code import highlighted
from .jobs import Result

_MAX_NESTING = 20
_MAX_TOKENS = 30_000
"""A short table with many columns can have more cells than a browser lays out quickly."""
_WORD = re.compile(r"[^\W\d_]+")
# The host must be a plain name with a dot. An address or `localhost` could be the dashboard itself.
_OTHER_SITE = re.compile(
    r"https?://(?P<host>(?:[a-z0-9-]+\.)+(?!localhost\b)[a-z][a-z0-9-]+)(?::\d+)?(?:[/?#]\S*)?",
    re.IGNORECASE | re.ASCII,
)
_PLAIN_TAGS = {"p", "blockquote", "ul", "ol", "li", "em", "strong", "s", "thead", "tbody", "tr"}


class _Parser(MarkdownIt):
    """Keeps each link's address as it was written, since `_link` decides what becomes of it."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


# An autolink would swallow a tag such as <xsl:if>, an entity could spell a control character, and
# a reference's definition would not be shown.
_PARSER = (
    _Parser("commonmark", {"html": False, "maxNesting": _MAX_NESTING})
    .enable(["table", "strikethrough"])
    .disable(["image", "autolink", "entity", "reference"])
)


def rendered(text: str, budget: Budget) -> Result:
    """Render the text, unless some of it would be lost. This may raise `OutOfTime`."""
    with budget.limit():
        blocks = _PARSER.parse(text)
    tokens = [token for block in blocks for token in block.children or [block]]
    # The parser drops whatever is nested too deeply, and the cells for which a row has no column.
    if len(tokens) > _MAX_TOKENS or any(block.level >= _MAX_NESTING - 1 for block in blocks):
        return Result()
    kept = " ".join(f"{t.content} {t.info} {' '.join(map(str, t.attrs.values()))}" for t in tokens)
    if not set(_WORD.findall(text)) <= set(_WORD.findall(kept)):
        return Result()
    result = Result()
    result.html = "".join(_html(tokens, budget, result))
    return result


def _html(tokens: Sequence[Token], budget: Budget, result: Result) -> Iterator[str]:
    link_ends: list[str] = []
    for token in tokens:
        if token.type in ("fence", "code_block"):
            yield _code_block(token, budget, result)
        elif token.type == "code_inline":
            yield f"<code>{escape(token.content)}</code>"
        elif token.type in ("softbreak", "hardbreak"):
            yield "<br>\n"
        elif token.type == "hr":
            yield "<hr>"
        elif token.type == "link_open":
            start, end = _link(str(token.attrs["href"]), str(token.attrs.get("title", "")))
            link_ends.append(end)
            yield start
        elif token.type == "link_close":
            yield link_ends.pop()
        elif not token.nesting:
            yield escape(token.content)
        elif not token.hidden:
            yield _tag(token) + ("\n" if token.block and token.nesting < 0 else "")


def _tag(token: Token) -> str:
    tag, is_start = token.tag, token.nesting > 0
    if tag == "table":
        return '<div class="wide" tabindex="0"><table>' if is_start else "</table></div>"
    if tag in ("th", "td"):
        # The parser aligns a cell with an inline style, which the page's policy forbids.
        side = str(token.attrs.get("style", "left")).removeprefix("text-align:")
        return f'<{tag} class="to-{side}">' if is_start else f"</{tag}>"
    if tag == "ol" and "start" in token.attrs:
        return f'<ol start="{int(token.attrs["start"])}">'
    if tag in _PLAIN_TAGS:
        return f"<{tag}>" if is_start else f"</{tag}>"
    # A heading is only a bold line, so that it does not join the page's own outline.
    return '<p class="topic">' if is_start else "</p>"


def _link(address: str, title: str) -> tuple[str, str]:
    """Return the tags around a link's label. Only a link to another site can be followed."""
    tip = escape(f"{address} {title}".strip())
    if site := _OTHER_SITE.fullmatch(address):
        return (
            f'<a href="{escape(address)}" title="{tip}" target="_blank" rel="noopener noreferrer">',
            f'<span class="site"> ({site["host"]})</span></a>',
        )
    return f'<span class="unlinked" title="{tip}">', "</span>"


def _code_block(token: Token, budget: Budget, result: Result) -> str:
    code, info = token.content.removesuffix("\n"), token.info.strip()
    try:
        html = highlighted(code, info.partition(" ")[0], budget)
    except OutOfTime:
        html, result.is_late = None, True
    label = f'<p class="label">{escape(info)}</p>' if info else ""
    return f"{label}<pre><code>{html or escape(code)}</code></pre>\n"

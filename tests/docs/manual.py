"""The README and every page under `docs/`, parsed as GitHub would show them."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.package.project import PROJECT

_MARKDOWN = MarkdownIt().enable("table")


class Block(NamedTuple):
    language: str
    text: str


class Page:
    def __init__(self, path):
        self.path, self.text = path, path.read_text(encoding="utf-8")
        tokens = _MARKDOWN.parse(self.text)
        inline = [child for token in tokens for child in token.children or ()]
        self.blocks = [
            Block(t.info, t.content) for t in tokens if t.type in ("fence", "code_block")
        ]
        self.spans = [token.content for token in inline if token.type == "code_inline"]
        self.links = [link for t in inline if (link := t.attrGet("href") or t.attrGet("src"))]
        self.anchors = {
            _anchor(tokens[at + 1]) for at, t in enumerate(tokens) if t.type == "heading_open"
        }

    def section(self, heading):
        return self.text.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]

    def target_of(self, link):
        file = link.partition("#")[0]
        return (self.path.parent / file).resolve() if file else self.path


def _anchor(heading):
    words = "".join(child.content for child in heading.children)
    return re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")


def table_rows(text):
    """Each row's cells, a header's too."""
    lines = (line for line in text.splitlines() if line.startswith("| "))
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines]


def spans_in(text):
    return re.findall(r"`([^`]+)`", text)


def name_of(page):
    return page.path.name


PAGES = [Page(path) for path in [PROJECT / "README.md", *sorted(PROJECT.glob("docs/**/*.md"))]]
PAGE = {name_of(page): page for page in PAGES}

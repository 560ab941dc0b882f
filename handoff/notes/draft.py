"""Parses a note's text, checks that it has the required parts, and stamps Beacon's fields on it."""

import re
from collections.abc import Iterator, Mapping

from ...core.model.text import printable
from ...ingest.redaction import Redactor

MAX_WORDS = 500
REQUIRED = ("Where we are", "What we decided", "Next step")

_TITLE = re.compile(r"#\s*Handoff:[ \t]*\S.*", re.IGNORECASE)
_FENCE_OR_HEADING = re.compile(r"^(`{3,})[^`\n]*$|^##[ \t](.*)$", re.MULTILINE)
_WRAPPED = re.compile(r"(`{3,})\w*\n(.*)\n\1", re.DOTALL)
_APPROVALS = "Approvals from that session do not carry over. What is not checked is unverified."


class Draft:
    """The Markdown of a note, split into its header fields and its sections."""

    def __init__(self, text: str) -> None:
        # Text that was copied from a terminal or a page brings colours and hard spaces along.
        text = printable(text).replace("\xa0", " ")
        # A model often puts a fence round what it was asked to write.
        wrapped = _WRAPPED.fullmatch(text.strip())
        self.text = (wrapped[2] if wrapped else text).strip()
        headings = list(_headings(self.text))
        starts = [*(match.start() for match in headings), len(self.text)]
        self._head = self.text[: starts[0]]
        self._sections = {
            match[2].rstrip(" \t#:").lstrip().lower(): self.text[match.end() : end].strip()
            for match, end in zip(headings, starts[1:], strict=True)
        }

    @property
    def title(self) -> str:
        return self.text.partition("\n")[0].partition(":")[2].strip()

    def redacted(self) -> "Draft":
        return Draft(Redactor.configured().redact(self.text))

    def problems(self) -> list[str]:
        """Return what the draft lacks, as phrases that can follow "It lacks"."""
        found = [] if _TITLE.match(self.text) else ['the first line "# Handoff: <outcome>"']
        found += [
            f'a section "## {name}" with text in it'
            for name in REQUIRED
            if not self._sections.get(name.lower())
        ]
        words = sum(any(map(str.isalnum, word)) for word in self.text.split())
        if words >= MAX_WORDS:
            found.append(f"brevity: it has {words} words, and must have under {MAX_WORDS}")
        return found

    def field(self, name: str) -> str | None:
        """Return the value of a `Name: value` line above the first section."""
        found = _field(name).search(self._head)
        return (found[1].strip(" `*") or None) if found else None

    def origin(self) -> str:
        """Return the words that name the session which wrote the note."""
        values = map(self.field, ("Session", "Harness and Session", "Harness"))
        return self.field("Source") or " ".join(filter(None, values))

    def decisions(self) -> list[str]:
        """Return the items under "What we decided"."""
        body = self._sections.get("what we decided", "")
        items = (
            " ".join(item.split()) for item in re.split(r"^(?:[-*+]|\d+[.)])\s+", body, flags=re.M)
        )
        return [item for item in items if item and item.lower().rstrip(".") != "none"]

    def stamped(self, fields: Mapping[str, str | None]) -> str:
        """Return the text with these fields in place of any that the draft gave itself."""
        head = self._head
        for name in (name for name, value in fields.items() if value or name == "Supersedes"):
            head = _field(name).sub("", head)
        stamps = "".join(
            f"- {name}: {' '.join(value.split())}\n" for name, value in fields.items() if value
        )
        gap = "\n" if "\n" in head.strip() else "\n\n"
        warning = "" if "carry over" in self.text.lower() else f"\n\n{_APPROVALS}"
        return f"{head.rstrip()}{gap}{stamps}\n{self.text[len(self._head) :]}{warning}\n"


def _headings(text: str) -> Iterator[re.Match[str]]:
    """Yield the headings outside code fences. A fence that is never closed does not count."""
    lines = list(_FENCE_OR_HEADING.finditer(text))
    last_at = {line[0]: line.start() for line in lines}
    fence = None
    for line in lines:
        if fence:
            fence = None if line[0] == fence else fence
        elif line[1]:
            fence = line[1] if last_at.get(line[1], 0) > line.start() else None
        elif line[2].strip():
            yield line


def _field(name: str) -> re.Pattern[str]:
    return re.compile(rf"^(?:[-*] +)?\**{re.escape(name)}\**:\**[ \t]*(.*)\n?", re.I | re.M)

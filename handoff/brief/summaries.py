"""Shortens a compaction summary, keeping what it says is still to do."""

import re
from itertools import groupby

from .markdown import both_ends, head

_HEADING = re.compile(
    r"(?:(?P<hashes>#{1,4}) |(?P<number>\**\d{1,2}\. )|(?P<tag><)(?=\w+>)|(?P<bold>\*\*))"
    r"(?P<title>.*)"
)
_UNFINISHED = re.compile(
    r"[\W\d]*(?:optional |immediate )?(?:pending|current[ _](?:work|state|plan|task|status)"
    r"|next[ _]step|in progress|blocked|remaining|outstanding|open (?:items|tasks|questions)"
    r"|task[ _]state|active task|to-?do|what remains)",
    re.IGNORECASE,
)
# Claude Code ends a summary with orders to itself, which are not for the next agent.
_CLOSING_ORDERS = re.compile(
    r"\n(?:If you need specific details from before compaction"
    r"|(?:Please c|C)ontinue the conversation from where)"
)


def shortened_summary(summary: str, length: int) -> str:
    """Give the room to the sections on unfinished work first, and the rest to the others."""
    summary = _CLOSING_ORDERS.split(summary, maxsplit=1)[0].rstrip()
    if len(summary) <= length:
        return summary
    parts = _parts(summary)
    unfinished = [text for is_unfinished, text in parts if is_unfinished]
    others = "\n".join(text for is_unfinished, text in parts if not is_unfinished)
    if not unfinished:
        return both_ends(summary, length)
    # The shortest sections go first, so that the longer ones can use what those leave.
    kept: dict[int, str] = {}
    for at in sorted(range(len(unfinished)), key=lambda at: len(unfinished[at])):
        kept[at] = head(unfinished[at], length // (len(unfinished) - len(kept)) - 1)
        length -= len(kept[at]) + 1
    start = [both_ends(others, length)] if others and length > 40 else []
    return "\n".join([*start, *(kept[at] for at in sorted(kept))])


def _parts(summary: str) -> list[tuple[bool, str]]:
    """Split the summary into sections on unfinished work, marked True, and the text between."""
    lines: list[tuple[int, str]] = []
    opening, count = None, 0
    for line in summary.split("\n"):
        heading = _HEADING.match(line)
        if heading and _UNFINISHED.match(heading["title"]):
            opening, count = heading, count + 1
        elif heading and opening and _ends_section(heading, opening):
            opening = None
        lines.append((count if opening else 0, line))
    return [
        (bool(section), "\n".join(line for _, line in group))
        for section, group in groupby(lines, key=lambda numbered: numbered[0])
    ]


def _ends_section(heading: re.Match[str], opening: re.Match[str]) -> bool:
    """Return whether a heading is of the same rank as the one that opened the section."""
    if opening["hashes"]:
        return 0 < len(heading["hashes"] or "") <= len(opening["hashes"])
    if opening["number"]:
        # A numbered list inside the section starts again from 1.
        following = int(opening["number"].strip("*. ")) + 1
        return (heading["number"] or "").strip("*. ") == str(following)
    return bool(heading["tag"] if opening["tag"] else heading["bold"] or heading["hashes"])

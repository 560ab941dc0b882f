"""Finds the documents that a prompt gives an agent as its task."""

import posixpath
import re
from typing import NamedTuple

from ...core.regex import lazy_regex
from ...runtimes.plans import plan_in_prompt

ENDINGS = "md|markdown|txt"

_MAX_DOCUMENTS = 10
_TOKEN = lazy_regex(r"""[^\s'"`()<>\[\]{},;*@#=]+""")
_DOCUMENT = lazy_regex(rf"(.*\.(?:{ENDINGS}))(?![a-z0-9_]|\.\w)", re.IGNORECASE)
_HAS_ENDING = lazy_regex(rf"\.(?:{ENDINGS})", re.IGNORECASE)
_SENTENCE_END = lazy_regex(r"[.!?]\s|\n\s*\n(?!\s*[-*] )")

# Every session of a project reads these, so they say nothing about where its task came from.
_SHARED = lazy_regex(
    r"(?:^|/)(?:readme|claude|agents|gemini|changelog|skill|contributing|license|memory|security"
    r"|cmakelists|release.notes)[^/]*$|requirements[^/]*\.txt$"
    r"|/(?:skills|commands|memory|rules|fixtures|testdata)/",
    re.IGNORECASE,
)


def _any_word(words: str) -> re.Pattern[str]:
    return lazy_regex(rf"(?<![a-z])(?:{words})s?(?![a-z])", re.IGNORECASE)


_HANDOFF = "hand.?off|hand.?over|progress|next.?step|next.?session"
_NAMES_A_HANDOFF = _any_word(_HANDOFF)
_NAMES_A_TASK = _any_word(f"{_HANDOFF}|plan|spec|prd|memo|brief|issue|task|todo|prompt|finding")
_MAY_NAME_A_TASK = _any_word(
    "design|review|requirement|proposal|rfc|note|context|report|summary|roadmap|investigation"
    "|analysis|research|checklist|instruction"
)
_ASKS_TO_READ = _any_word("read|look|see|check|follow|use|address|apply|start|work|what")
_ASKS_TO_CARRY_OUT = lazy_regex(
    r"\b(?:(?:implement|continue|execute|resume|carry out|pick up)(?: (?:the|from|with|plan|in))*"
    r"|(?:described|outlined|specified|listed) in|according to|based on|as per)\W*\Z",
    re.IGNORECASE,
)
_ASKS_FOR_SOMETHING_ELSE = _any_word(
    "write|save|put|store|output|record|append|dump|create|overwrite|delete|remove|rename|move"
    "|add|update|edit|reword|format|translate|shorten|document|commit|ignore|typo"
)


class Mention(NamedTuple):
    """A document's path as a prompt writes it, and the words of its sentence that come first."""

    path: str
    lead: str

    def gives_a_task(self, full_path: str, directory: str | None) -> bool:
        """Return whether the document is the session's task, and not merely its subject."""
        if _SHARED.search(full_path):
            return False
        if _ASKS_TO_CARRY_OUT.search(self.lead):
            return True
        if _ASKS_FOR_SOMETHING_ELSE.search(self.lead):
            return False
        folder, name = posixpath.split(full_path)
        name = name if folder == directory else f"{posixpath.basename(folder)}/{name}"
        is_to_be_read = not self.lead.strip(" @`") or _ASKS_TO_READ.search(self.lead)
        return bool(_NAMES_A_TASK.search(name) or (_MAY_NAME_A_TASK.search(name) and is_to_be_read))


def mentions_in(prompt: str) -> list[Mention]:
    """Return the first mention of each document in the prompt."""
    if not _HAS_ENDING.search(prompt) or plan_in_prompt(prompt):
        return []
    mentions: dict[str, Mention] = {}
    for token in _TOKEN.finditer(prompt):
        if (found := _DOCUMENT.match(token[0])) and "://" not in found[1]:
            lead = _SENTENCE_END.split(prompt[max(token.start() - 120, 0) : token.start()])[-1]
            mentions.setdefault(found[1], Mention(found[1], lead))
    # A prompt that lists many files is a report or a log.
    return list(mentions.values()) if len(mentions) <= _MAX_DOCUMENTS else []


def is_running_handoff(path: str) -> bool:
    """Return whether the file is one that each session updates for the next."""
    return bool(_NAMES_A_HANDOFF.search(posixpath.basename(path)))

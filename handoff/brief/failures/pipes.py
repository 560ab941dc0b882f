"""Works out what a pipe such as `| grep error | head` hides of a check's output."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from .shell import Part

_GREPS = ("grep", "egrep", "rg")
_SUMMARISERS = ("wc", "awk", "jq", "python", "python3")
_ESCAPE_OR_CLASS = re.compile(r"\\[a-zA-Z]|\[[^\[\]]*\]")
_WORD = re.compile(r"[\w✗✘×]+")  # noqa: RUF001
_MAX_STAGES = 8


class Grep(NamedTuple):
    choices: list[list[str]]
    """The words of each alternative. A transcript's pattern is never compiled."""
    flags: str
    is_anchored: bool

    @property
    def is_inverted(self) -> bool:
        return "v" in self.flags

    def keeps(self, line: str) -> bool:
        line = line.lower() if "i" in self.flags else line
        start = _WORD.findall(line[:80])[:1]
        matches = any(
            all(word in line for word in words) and (not self.is_anchored or start == words[:1])
            for words in self.choices
            if words
        )
        return matches != self.is_inverted


class Pipe(NamedTuple):
    """The commands that a check's output went through."""

    length: int
    greps: list[Grep]
    first_lines: int | None
    """The number of lines that `head` kept."""
    is_summary: bool
    """True if only something computed from the output was printed."""
    log: str | None
    """The file that the output was written to."""


def pipe_after(parts: Sequence[Part], at: int) -> Pipe:
    """Describe the pipe that follows the part with this index."""
    pipe = Pipe(0, [], None, False, parts[at].writes)
    for before, stage in pairwise(parts[at : at + _MAX_STAGES]):
        if before.then != "|":
            break
        pipe = pipe._replace(length=pipe.length + 1)
        program, *arguments = stage.words
        if program in _GREPS:
            pipe.greps.append(_grep(arguments))
        elif program == "head":
            count = "".join(filter(str.isdecimal, "".join(arguments)))
            pipe = pipe._replace(first_lines=int(count[:9] or 10))
        elif program == "tee" and arguments:
            pipe = pipe._replace(log=arguments[-1])
        elif program in _SUMMARISERS:
            pipe = pipe._replace(is_summary=True)
    return pipe


def _grep(arguments: Sequence[str]) -> Grep:
    patterns = [word for word in arguments if word[:1] != "-" or " " in word]
    pattern = _ESCAPE_OR_CLASS.sub(" ", "|".join(p for p in patterns if not p.isdigit()))
    flags = "".join(word for word in arguments if word not in patterns and word[:2] != "--")
    choices = (pattern.lower() if "i" in flags else pattern).split("|")
    is_anchored = pattern.startswith("^(") or all(choice[:1] == "^" for choice in choices)
    return Grep([_WORD.findall(choice) for choice in choices], flags, is_anchored)

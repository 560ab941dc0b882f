"""Turns stored diffs and shell here-documents into the lines that each one added and removed."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile

from ...core.model.event import SessionKey
from ...ingest.truncation import GAP
from ...runtimes.base.tools import patch_changes
from ...store.database import Row
from .patches import comparable

_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-? ?['"\\]?(\w+)""")
_TARGET = re.compile(r"""(?:(?<![\d&])>>?|\btee(?: -a)? ) *(?:"([^"]+)"|'([^']+)'|([^\s;&|<>]+))""")
_INTERPRETER = re.compile(r"\b(?:python[\d.]*|node|ruby)\b")
_SCRIPT_WRITES = re.compile(r"\.write(?:_text|lines|FileSync)?\(")
_QUOTED_PATH = re.compile(r"""['"]([\w./-]{1,250}\.\w+)['"]""")
_LONG_QUOTE = re.compile("'''|\"\"\"")


@dataclass(eq=False)
class Edit:
    """What one tool call did to one file. Its lines are in comparable form."""

    row: Row
    path: str
    added: set[str]
    removed: set[str]
    kept: set[str] = field(default_factory=set[str])
    """The new side of the diff, with the unchanged lines."""
    may_repeat: bool = False
    """True if it wrote over a whole file, so that some lines may be those of an earlier edit."""
    is_cut: bool = False
    before_cut: frozenset[str] = frozenset()
    after_cut: frozenset[str] = frozenset()
    """If the store cut the diff, these are the new file's lines on each side of the cut."""

    @property
    def session(self) -> SessionKey:
        return self.row["harness"], self.row["session_id"]

    @property
    def time(self) -> datetime:
        return self.row["timestamp"]

    def has(self, line: str) -> bool:
        return line in self.added or line in self.kept

    def is_at(self, path: str) -> bool:
        """Return whether this is the file at a repository's `path`, in a checkout anywhere."""
        return f"/{self.path}".endswith(f"/{path}")


def edit_in(row: Row) -> Edit:
    """Return the edit that a `file.modified` row records."""
    diff: str = row["diff"] or ""
    head, cut, tail = diff.partition(GAP)
    before, after = head.split("\n"), tail.split("\n")
    if cut:
        # The cut falls inside a line on each side.
        before, after = before[:-1], after[1:]
    plus, minus = _signed(before + after, "+"), _signed(before + after, "-")
    # A replacement repeats the lines around the change on both of its sides.
    edit = Edit(row, row["file_path"].replace("\\", "/"), set(plus - minus), set(minus - plus))
    edit.may_repeat = row["file_operation"] == "modify" and head.startswith("+")
    edit.kept = set(plus) | set(_signed(before + after, " "))
    if cut:
        edit.is_cut = True
        edit.before_cut = frozenset(_signed(before, "+"))
        edit.after_cut = frozenset(_signed(after, "+"))
    return edit


def edits_in_command(row: Row) -> Iterator[Edit]:
    """Yield an edit for each file that a here-document in a `command.executed` row wrote."""
    lines = iter(row["command"].split("\n"))
    for line in lines:
        if not (opening := _HERE_DOCUMENT.search(line)):
            continue
        body = _text_until(lines, opening[1])
        if "apply_patch" in line:
            for path, operation, diff in patch_changes(body):
                yield edit_in(row | {"file_path": path, "file_operation": operation, "diff": diff})
        elif _INTERPRETER.search(line[: opening.start()]) and _SCRIPT_WRITES.search(body):
            # A script holds the old text beside the new, and nothing tells them apart.
            added = set(map(comparable, _LONG_QUOTE.sub("\n", body).split("\n")))
            for path in sorted(set(_QUOTED_PATH.findall(body))):
                yield Edit(row, path, added, set(), may_repeat=True)
        elif re.search(r"\b(?:cat|tee)\b", line):
            added = set(map(comparable, body.split("\n")))
            for target in _TARGET.findall(line):
                yield Edit(row, "".join(target), added, set(), may_repeat=">>" not in line)


def _text_until(lines: Iterator[str], end: str) -> str:
    return "\n".join(takewhile(lambda line: line.strip() != end, lines))


def _signed(lines: list[str], sign: str) -> Counter[str]:
    return Counter(comparable(line[1:]) for line in lines if line.startswith(sign))

"""Parses the patches that git prints, and reduces lines to the form in which they are compared."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property

_SHORTEST_DISTINCTIVE = 10
_IGNORED = str.maketrans("'", '"', " \t\r\f\v\ufeff")
_RANGE = re.compile(r"(@@+) .*?\+(\d+)")
_GENERATED_PATH = re.compile(
    r"(?:[.-]lock(?:\.json|\.yaml|\.hcl)?|\bgo(?:\.work)?\.sum|\.min\.(?:js|css)|\.map|\.snap)$"
    r"|(?:^|/)(?:vendor|node_modules)/"
)
_GENERATED_HEADER = re.compile(r"@generated|generated.*do not (?:edit|modify)", re.IGNORECASE)
_HEADER_LINES, _HEADER_WIDTH = 5, 200


def comparable(line: str) -> str:
    """Return the line without what formatters change: spaces, the kind of quote, a last comma."""
    return line.translate(_IGNORED).rstrip(",;")


def is_distinctive(line: str) -> bool:
    """Return whether a comparable line is long enough to say something about who wrote it."""
    return len(line) >= _SHORTEST_DISTINCTIVE and any(map(str.isalpha, line))


@dataclass
class Hunk:
    """Adjacent changes. `added` has each new line under its number in the new file."""

    added: dict[int, str] = field(default_factory=dict[int, str])
    removed: list[str] = field(default_factory=list[str])


@dataclass(eq=False)
class FilePatch:
    """The changes to one file. A path is relative to the top of the repository."""

    path: str
    old_path: str | None = None
    """The path before the change, or None for a new file."""
    is_deleted: bool = False
    hunks: list[Hunk] = field(default_factory=list[Hunk])
    unchanged: dict[int, str] = field(default_factory=dict[int, str])

    @cached_property
    def added(self) -> dict[int, str]:
        """Return the distinctive lines that are new to the file, in comparable form, by number.

        A line that the file already had, such as a test's usual setup, would match the edit that
        wrote it the first time.
        """
        old = set(map(comparable, self.unchanged.values()))
        lines = ((at, comparable(line)) for hunk in self.hunks for at, line in hunk.added.items())
        return {at: line for at, line in lines if is_distinctive(line) and line not in old}

    @cached_property
    def removed(self) -> list[str]:
        """Return the distinctive lines that were removed, in comparable form."""
        lines = (comparable(line) for hunk in self.hunks for line in hunk.removed)
        return list(filter(is_distinctive, lines))

    @property
    def is_generated(self) -> bool:
        top = self.hunks[0].added if self.hunks else {}
        lines = (top.get(at) or self.unchanged.get(at, "") for at in range(1, _HEADER_LINES + 1))
        header = (line[:_HEADER_WIDTH] for line in lines)
        return bool(_GENERATED_PATH.search(self.path) or any(map(_GENERATED_HEADER.search, header)))


def whole_file(path: str, lines: list[str]) -> FilePatch:
    """Return the patch that creates a file with these lines."""
    return FilePatch(path, hunks=[Hunk(dict(enumerate(lines, 1)))])


def parse_patch(text: str) -> list[FilePatch]:
    """Return the changes to text files. Of a merge, keep the lines that no parent has."""
    patches: list[FilePatch] = []
    old_path: str | None = None
    hunk: Hunk | None = None
    # A line of a file starts with one sign for each parent. In a header there are none.
    signs = number = 0
    for line in text.split("\n"):
        if line.startswith("diff "):
            signs = 0
        elif line.startswith("@@") and (header := _RANGE.match(line)):
            signs, number, hunk = len(header[1]) - 1, int(header[2]), None
        elif not signs:
            if line.startswith("--- "):
                old_path = _path_in(line[4:])
            elif line.startswith("+++ "):
                path = _path_in(line[4:])
                patches.append(FilePatch(path or old_path or "", old_path, is_deleted=not path))
        elif line[:signs] in ("-" * signs, "+" * signs):
            if hunk is None:
                patches[-1].hunks.append(hunk := Hunk())
            if line[0] == "-":
                hunk.removed.append(line[signs:])
            else:
                hunk.added[number] = line[signs:]
                number += 1
        elif line.startswith(("+", " ")) and "-" not in line[:signs]:
            patches[-1].unchanged[number] = line[signs:]
            number, hunk = number + 1, None
    return patches


def unquoted(path: str) -> str:
    """Undo the quoting that git gives to a path with unusual characters."""
    if not path.startswith('"'):
        return path
    return os.fsdecode(path[1:-1].encode().decode("unicode_escape").encode("latin-1"))


def _path_in(header: str) -> str | None:
    """Return the path in a header such as `b/src/app.py`, or None for `/dev/null`."""
    return None if header == "/dev/null" else unquoted(header.removesuffix("\t"))[2:]

"""The type of a built-in pattern, and the pieces of RE2 that several of them share."""

from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    """What a place in the text holds, which decides how much its value has to prove."""

    CERTAIN = auto()
    """The shape alone shows that it is a secret."""
    PREFIXED = auto()
    """It is what follows a vendor's prefix, and is a secret unless it is a placeholder."""
    PASSWORD = auto()
    """A person may have chosen it, so it can even be a word."""
    TOKEN = auto()
    """It must look random, or mix letters with digits."""
    KEY = auto()
    """The place often holds other things, so the value must be long and look random."""
    LABELLED = auto()
    """The pattern's first group is the end of a name, which gives one of the last three kinds."""


class Setting(Enum):
    """What an unquoted word is likely to be in this place."""

    DATA = auto()
    CODE = auto()
    PROSE = auto()


class Pattern(NamedTuple):
    """One way of writing a secret.

    The last group of `regex` that matches is the secret. An empty group marks the start of a
    value, which `values.read_value` then reads to its end.
    """

    regex: str
    kind: Kind
    hit: str
    """A text that this pattern must redact. § stands for 40 random letters and digits, and ¶ for
    40 hex digits, so that no secret scanner takes an example for a leak."""
    miss: str
    """A similar text that no pattern may redact."""
    cue: str = ""
    """What a text must contain for `regex` to be tried. Only the cues run over every text."""
    setting: Setting = Setting.DATA


# The text may be JSON, in which quotes, tabs and newlines are escaped once or more.
QUOTE = r"""\\*["'`]"""
SPACE = r"(?:[ \t]|\\+t)"
EDGE = r"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]*m)"
"""What may stand before a word: also an escaped newline, a percent escape or a colour code."""
_MARGIN = rf"(?: *\d+(?:\t|\\+t|\xe2\x86\x92|[:|-] |: ?))?[+-]?{SPACE}*"
"""A file's line number (which Claude Code ends with an arrow), a diff's sign, and the indent."""
NEXT_LINE = rf" *(?:\r|\\+r)?(?:\n|\\+n){_MARGIN}"
LINE_START = rf"""(?:^|[\n"']|\\n){_MARGIN}"""
STRING = rf"""{QUOTE}[^\n"'`]*{QUOTE}"""
LITERAL = rf"()(?:[bruNL@]|\[\]byte\()?{QUOTE}"
"""This marks the start of a value that has to be quoted."""

"""Finds the line of a value in `config.toml`, which the TOML parser does not report."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from ..errors import BeaconError
from ..fs.layout import config_path
from ..fs.textfile import read_text
from .toml import parse_toml

_MARK = "the_key_in_question"
_MAX_CANDIDATES = 200


def place_of(keys: Sequence[str], preceding: str = "") -> str:
    """Return `PATH:LINE` for the value that these keys and list indexes lead to, or else `PATH`.

    `preceding` is the part of a text value that comes before the place of interest.
    """
    path = config_path()
    with suppress(BeaconError):
        text = read_text(path)
        spelled = rf"""(?<![\w-])(["']?){re.escape(keys[-1])}\1(?=[ \t]*=)"""
        # The key's name may also be in a comment, in a value or in another table. So each one is
        # renamed in turn, to see which of them the parser finds in the right table.
        for key in islice(re.finditer(spelled, text), _MAX_CANDIDATES):
            if _has_mark(text[: key.start()] + _MARK + text[key.end() :], keys[:-1]):
                line = text.count("\n", 0, key.start()) + 1
                if opening := re.match(r"""[ \t]*=[ \t]*(?:"{3}|'{3})(\n?)""", text[key.end() :]):
                    line += len(opening[1]) + preceding.count("\n")
                return f"{path}:{line}"
    return str(path)


def _has_mark(text: str, keys: Sequence[str]) -> bool:
    try:
        table: Any = parse_toml(text)
        for key in keys:
            table = table[int(key) if key.isdecimal() else key]
        return _MARK in table
    except (ValueError, LookupError, TypeError):
        return False

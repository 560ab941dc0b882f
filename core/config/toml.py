"""Parses TOML, and refuses input that would exhaust time or memory."""

import re
import tomllib
from typing import Any

_MAX_KEY_PARTS = 32
_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
# The time and memory that tomllib takes grow with the square of the number of a key's parts.
_DEEP_KEY = rf"(?m)(?:^[ \t]*+\[*+|[{{,])(?:{_PART}\.){{{_MAX_KEY_PARTS}}}"


def parse_toml(text: str) -> dict[str, Any]:
    """Parse the text. Invalid text raises ValueError, and never another exception."""
    if text.count(".") >= _MAX_KEY_PARTS and re.search(_DEEP_KEY, text):
        raise ValueError(f"a key is past the limit of {_MAX_KEY_PARTS} dotted parts")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        if re.search("[\u2018\u2019\u201c\u201d\u00a0]", line):
            raise ValueError(f"{error}; that line has curly quotes or a hard space") from None
        raise

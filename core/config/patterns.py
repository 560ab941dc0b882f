"""Compiles the user's redaction patterns with RE2, which takes linear time for any pattern."""

from collections.abc import Sequence
from typing import Any

import re2  # pyright: ignore[reportMissingTypeStubs]

_RE2: Any = re2


def compile_patterns(patterns: Sequence[str], key: str) -> list[Any]:
    """Compile the patterns of a config key for searching UTF-8 bytes, or raise ValueError.

    A pattern may spell out a secret, so no message quotes one.
    """
    options = _RE2.Options()
    options.log_errors = False
    found: list[Any] = []
    for number, pattern in enumerate(patterns, 1):
        try:
            found.append(_RE2.compile(pattern.encode(), options))
        except _RE2.error as error:
            cause = error.args[0].decode(errors="replace").partition(":")[0]
            raise ValueError(
                f"{key}: pattern {number} is not valid RE2 ({cause}). "
                "RE2 has no look-around and no backreferences"
            ) from None
        if found[-1].fullmatch(b""):
            raise ValueError(f"{key}: pattern {number} matches empty text. Use + for *")
    return found

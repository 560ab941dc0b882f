"""A user's own patterns. RE2 takes time in step with the text, whatever the pattern is."""

from collections.abc import Sequence
from typing import Any

import re2  # pyright: ignore[reportMissingTypeStubs]

_RE2: Any = re2


def compiled(patterns: Sequence[str]) -> list[Any]:
    """For searching UTF-8 bytes. A pattern may spell a secret out, so no message quotes one."""
    options = _RE2.Options()
    options.log_errors = False
    found: list[Any] = []
    for number, pattern in enumerate(patterns, 1):
        try:
            found.append(_RE2.compile(pattern.encode(), options))
        except _RE2.error as error:
            cause = error.args[0].decode(errors="replace").partition(":")[0]
            raise ValueError(
                f"redact_patterns: pattern {number} is not valid RE2 ({cause}). "
                "RE2 has no look-around and no backreferences"
            ) from None
        if found[-1].fullmatch(b""):
            raise ValueError(f"redact_patterns: pattern {number} matches empty text. Use + for *")
    return found

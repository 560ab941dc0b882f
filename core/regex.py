"""Compile a regular expression when it is first used.

A short command loads over a hundred patterns and uses few of them. This is for the modules whose
patterns take a millisecond or more to compile.
"""

import re
from typing import AnyStr, cast


class _LazyPattern:
    """Stands for a compiled pattern, and keeps each of its attributes that has been asked for."""

    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        setattr(self, name, value := getattr(re.compile(self.pattern, self._flags), name))
        return value


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Do as `re.compile` does, but later.

    Use only the result's own methods. `re`'s functions refuse it, and it is not a match's `re`.
    """
    return cast(re.Pattern[AnyStr], _LazyPattern(pattern, flags))

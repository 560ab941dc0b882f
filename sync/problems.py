"""Record the sources that could not be read, until a poll reads them or finds them gone.

The file exists only while there are such sources, so an idle sync pays one `stat` for it.
"""

import os
import re
from collections.abc import Callable

import msgspec

from ..core.fs.layout import source_problems_path
from ..core.fs.state import CacheFile, load_state, save_state


class SourceProblem(msgspec.Struct):
    """A file or folder that the last poll of it could not read."""

    harness: str
    root: str
    """The folder that was polled."""
    message: str
    path: str | None = None
    """The source's file. This and `session_id` are None if the sources could not be listed."""
    session_id: str | None = None


class _SourceProblems(CacheFile, kw_only=True):
    version: int = 1
    problems: list[SourceProblem] = []


def source_problems() -> list[SourceProblem]:
    path = source_problems_path()
    return load_state(path, _SourceProblems).problems if os.path.exists(path) else []


def update_problems(found: list[SourceProblem], was_tried: Callable[[SourceProblem], bool]) -> None:
    """Add what a poll found, in place of the older problems of the sources that it tried."""
    before = source_problems()
    standing = [each for each in before if not was_tried(each) and not _is_gone(each)]
    for each in found:
        each.message = without_quoted_text(each.message)
    if (after := standing + found) == before:
        return
    if after:
        save_state(source_problems_path(), _SourceProblems(problems=after))
    else:
        source_problems_path().unlink(missing_ok=True)


def without_quoted_text(message: str) -> str:
    """Cut "cannot read PATH: CAUSE" where the cause begins to quote, since it may quote a row."""
    subject, colon, cause = message.partition(": ")
    return subject + colon + re.sub(r"""(?s)(?<!\w)b?['"].*""", "…", cause)


def _is_gone(problem: SourceProblem) -> bool:
    try:
        os.lstat(problem.path or problem.root)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False

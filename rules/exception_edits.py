"""Adds and removes exceptions. The rest of the file, with its comments, stays as it is."""

import os
import stat
from collections.abc import Collection, Generator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from ..core.errors import BeaconError
from ..core.fs.files import replace_file
from ..core.fs.layout import exceptions_path, lock_path
from ..core.fs.locks import locked
from ..core.fs.textfile import MAX_TEXT_SIZE, read_text
from ..core.model.times import as_utc
from .exception_compiler import compile_condition
from .exception_file import Entry, Section, sections
from .exception_sql import Condition, RuleException
from .library import load_installed

_LOCK_SECONDS = 30

_Parts = list[tuple[Section, Entry | None]]


def add_exception(
    rule_id: str, condition: str, why: str, until: datetime | None = None
) -> tuple[RuleException, bool]:
    """Add an exception, and return it with whether it is new.

    If the rule already has one with this condition, that one takes the new reason and end.
    """
    entry, _ = _checked(rule_id, condition, why, until)
    with _editing() as parts:
        same = [section for section, other in parts if other and other.id == entry.id]
        text = "".join(each.updated(entry) if each in same else each.text for each, _ in parts)
        if not same:
            text = f"{text.rstrip()}\n\n{entry.as_table()}".lstrip()
        _save(text)
        # This also fills the cache, so that the next sync need not.
        saved = load_installed().exceptions.of(rule_id)
    return next(each for each in saved if each.id == entry.id), not same


def draft_exception(
    rule_id: str, condition: str, why: str, until: datetime | None = None
) -> tuple[RuleException, bool]:
    """Return what `add_exception` would, and write nothing."""
    entry, compiled = _checked(rule_id, condition, why, until)
    with _editing() as parts:
        is_new = not any(other and other.id == entry.id for _, other in parts)
    return RuleException(entry.id, *entry, line=0, compiled=compiled), is_new


def _checked(
    rule_id: str, condition: str, why: str, until: datetime | None
) -> tuple[Entry, Condition]:
    load_installed().require(rule_id)
    end = until and as_utc(until).replace(microsecond=0)
    entry = Entry(rule_id, condition.strip(), why.strip(), end)
    if not entry.why:
        raise BeaconError("the reason is empty. Say why these events are harmless.")
    try:
        return entry, compile_condition(entry.condition)
    except BeaconError as error:
        raise BeaconError(f"the condition cannot be used, so nothing was added: {error}") from None


def remove_exceptions(ids: Collection[str]) -> list[Entry]:
    """Remove the exceptions whose ids start so, or none if an id is unknown or ambiguous."""
    with _editing() as parts:
        entries = {entry.id: entry for _, entry in parts if entry}
        removed = {(full := _full_id(start, entries)): entries[full] for start in ids}
        _save(
            "".join(
                section.comments() if entry and entry.id in removed else section.text
                for section, entry in parts
            )
        )
    return list(removed.values())


def _full_id(start: str, ids: Collection[str]) -> str:
    found = [each for each in ids if start and each.startswith(start.lower())]
    if len(found) > 1:
        raise BeaconError(f'"{start}" matches {", ".join(found)}. Give more of the id.')
    if not found:
        raise BeaconError(
            f'no exception has the id "{start}". `beacon rules exceptions` lists them.'
        )
    return found[0]


@contextmanager
def _editing() -> Generator[_Parts]:
    """Lock the file, and yield its sections with their exceptions. A broken file is refused."""
    path = exceptions_path()
    with locked(lock_path("exceptions"), _LOCK_SECONDS):
        try:
            text = read_text(path) if os.path.lexists(path) else ""
            parts = [(section, section.entry()) for section in sections(str(path), text)]
        except BeaconError as error:
            raise BeaconError(f"{error} Nothing was changed.") from None
        yield parts


def _save(text: str) -> None:
    # The file may be a link into a repository, which must stay a link.
    path, content = Path(os.path.realpath(exceptions_path())), text.encode()
    if len(content) > MAX_TEXT_SIZE:
        raise BeaconError(
            f"{path} would pass the limit of {MAX_TEXT_SIZE >> 20} MiB. Remove some exceptions."
        )
    replace_file(path, content, stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600)

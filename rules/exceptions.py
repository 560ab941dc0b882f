"""Loads the rules' exceptions. They are cached in compiled form, so that a round parses no CEL."""

import os
from collections.abc import Collection, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from ..core import log
from ..core.config.validation import suggestion
from ..core.errors import BeaconError
from ..core.fs.layout import exceptions_path, rule_cache_path
from ..core.fs.state import CacheFile, load_state, save_state
from ..core.fs.textfile import read_text
from .cache import compiler_digest
from .exception_sql import RuleException


class Exceptions(NamedTuple):
    """The content of an exceptions file."""

    entries: Sequence[RuleException] = ()
    mistakes: Sequence[str] = ()
    """An error for each part of the file that could not be read as an exception."""

    def of(self, rule_id: str) -> list[RuleException]:
        return [each for each in self.entries if each.rule == rule_id]

    def problems(self, rule_ids: Collection[str] | None = None) -> list[str]:
        """Return the errors of the file, and those of these rules' exceptions or of all."""
        chosen = (each for each in self.entries if rule_ids is None or each.rule in rule_ids)
        return [*self.mistakes, *(each.problem for each in chosen if each.problem)]

    def warnings(self, rule_ids: Collection[str] | None = None) -> list[str]:
        return [f"skipped an exception. {problem}" for problem in self.problems(rule_ids)]


class _Cache(CacheFile, kw_only=True):
    version: int = 1
    key: str = ""
    entries: list[RuleException] = []
    mistakes: list[str] = []


def load_exceptions(rule_ids: Collection[str], path: Path | None = None) -> Exceptions:
    """Load the installed exceptions, or those at `path`. Each must be for one of these rules."""
    path = path or exceptions_path()
    if not os.path.lexists(path):
        return Exceptions()
    try:
        loaded = _compiled(path)
    except BeaconError as error:
        log.failure(f"could not read {path}", error)
        return Exceptions(mistakes=[str(error)])
    for each in loaded.entries:
        if each.rule not in rule_ids:
            hint = suggestion(each.rule, rule_ids, max_listed=0)
            advice = f"Correct the id, or run: beacon rules exceptions --remove {each.id}"
            cause = " ".join(filter(None, [f'no rule has the id "{each.rule}".', hint, advice]))
            each.problem = f"{path}:{each.line}: {cause}"
    return loaded


def _compiled(path: Path) -> Exceptions:
    """Return the file's exceptions, and compile them only if they are not in the cache."""
    text = read_text(path)
    code = (Path(__file__).with_name(f"exception_{job}.py") for job in ("file", "compiler", "sql"))
    content = b"".join(file.read_bytes() for file in code) + f"{path}\n{text}".encode()
    key = blake2b(content, digest_size=16, key=compiler_digest()).hexdigest()
    cache_path = rule_cache_path("exceptions" if path == exceptions_path() else "linted-exceptions")
    if (cache := load_state(cache_path, _Cache)).key == key:
        return Exceptions(cache.entries, cache.mistakes)
    from .exception_compiler import compile_exceptions

    with log.timed(f"compiling {path}"):
        entries, mistakes = compile_exceptions(str(path), text)
    try:
        save_state(cache_path, _Cache(key=key, entries=entries, mistakes=mistakes))
    except BeaconError as error:
        log.failure(f"could not save {cache_path}", error)
    return Exceptions(entries, mistakes)

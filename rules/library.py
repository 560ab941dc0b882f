"""The rules that are installed: the built-in pack, the user's own, and which of them are off."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..core.errors import BeaconError
from ..core.fs.layout import disabled_rules_path, rules_folder
from ..core.fs.state import DamagedRecord, RecordFile, load_state, save_state
from .cache import PACK, RuleCache
from .files import RuleFile, files_in_folder
from .model import Compiled


class Installed(NamedTuple):
    rule: Compiled
    origin: str
    enabled: bool = True

    @property
    def is_built_in(self) -> bool:
        return Path(self.origin).parent == PACK


class Library(msgspec.Struct):
    rules: dict[str, Installed] = {}
    warnings: list[str] = []
    """One for each file that was skipped."""

    def enabled(self) -> list[Compiled]:
        return [installed.rule for installed in self.rules.values() if installed.enabled]


class _Switches(RecordFile, kw_only=True):
    version: int = 1
    disabled: list[str] | None = None


def load_installed() -> Library:
    """A rule of the user's takes the place of a built-in one with its id."""
    cache = RuleCache()
    built_in = load_files(files_in_folder(PACK), cache)
    own = load_files(files_in_folder(rules_folder()), cache)
    cache.save()
    disabled = _disabled_rules()
    if disabled is None and disabled_rules_path().exists():
        own.warnings.append(
            f"{disabled_rules_path()} is damaged, so every rule runs. "
            "`beacon rules disable` renews it."
        )
    rules = {
        rule_id: installed._replace(enabled=rule_id not in (disabled or ()))
        for rule_id, installed in sorted((built_in.rules | own.rules).items())
    }
    return Library(rules, built_in.warnings + own.warnings)


def load_files(files: Iterable[RuleFile], cache: RuleCache) -> Library:
    library = Library()
    for file in files:
        try:
            rule = cache.compiled(file)
            if twin := library.rules.get(rule.id):
                raise duplicate(rule.id, file.origin, twin.origin)
            library.rules[rule.id] = Installed(rule, file.origin)
        except BeaconError as error:
            library.warnings.append(f"skipped a rule. {error}")
    return library


def duplicate(rule_id: str, origin: str, earlier: str) -> BeaconError:
    return BeaconError(f'{origin}: the id "{rule_id}" is that of {earlier} too. Change one.')


def switch(rule_ids: Iterable[str], *, on: bool) -> None:
    before, named = set(_disabled_rules() or ()), set(rule_ids)
    save_state(
        disabled_rules_path(), _Switches(disabled=sorted(before - named if on else before | named))
    )


def _disabled_rules() -> list[str] | None:
    """Return None if the file is missing or damaged. Running every rule is then the safe side."""
    try:
        return load_state(disabled_rules_path(), _Switches).disabled
    except DamagedRecord:
        return None

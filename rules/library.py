"""The rules that are installed: the built-in pack, the user's own, and which of them are off."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..core.errors import BeaconError
from ..core.fs.atomic import beacon_home
from ..core.fs.state import State, load_state, save_state
from .cache import PACK, Cache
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


class _Switches(State):
    disabled: list[str] | None = None


def rules_folder() -> Path:
    return beacon_home() / "rules"


def load_installed() -> Library:
    """A rule of the user's takes the place of a built-in one with its id."""
    cache = Cache()
    built_in = load_files(files_in_folder(PACK), cache)
    own = load_files(files_in_folder(rules_folder()), cache)
    cache.save()
    disabled = load_state(_switches_path(), _Switches).disabled
    if disabled is None and _switches_path().exists():
        own.warnings.append(
            f"{_switches_path()} is damaged, so every rule runs. `beacon rules disable` renews it."
        )
    rules = {
        rule_id: installed._replace(enabled=rule_id not in (disabled or ()))
        for rule_id, installed in sorted((built_in.rules | own.rules).items())
    }
    return Library(rules, built_in.warnings + own.warnings)


def load_files(files: Iterable[RuleFile], cache: Cache) -> Library:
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
    before, named = set(load_state(_switches_path(), _Switches).disabled or ()), set(rule_ids)
    save_state(
        _switches_path(), _Switches(disabled=sorted(before - named if on else before | named))
    )


def _switches_path() -> Path:
    return rules_folder() / "disabled.json"

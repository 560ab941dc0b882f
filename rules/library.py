"""Loads the built-in rules and the user's own, with their exceptions, and turns rules off."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..core import log
from ..core.config.validation import suggestion
from ..core.errors import BeaconError
from ..core.fs.layout import disabled_rules_path, rules_folder
from ..core.fs.state import DamagedRecord, RecordFile, load_state, save_state
from .cache import PACK, RuleCache
from .exception_sql import narrowed
from .exceptions import Exceptions, load_exceptions
from .files import RuleFile, files_in_folder
from .model import Compiled


class Installed(NamedTuple):
    """A compiled rule, with the file that it came from and whether it is enabled."""

    rule: Compiled
    origin: str
    enabled: bool = True

    @property
    def is_built_in(self) -> bool:
        return Path(self.origin).parent == PACK


class Library(msgspec.Struct):
    """A set of loaded rules, by id."""

    rules: dict[str, Installed] = {}
    warnings: list[str] = []
    """A warning for each file that was skipped. While there is one, a rule may be missing."""
    exceptions: Exceptions = Exceptions()

    def all_warnings(self) -> list[str]:
        return self.warnings + self.exceptions.warnings()

    def require(self, rule_id: str, listed_by: str = "beacon rules list") -> Installed:
        """Return the rule with that id, or raise an error that names the nearest."""
        if rule_id not in self.rules:
            hint = suggestion(rule_id, self.rules, max_listed=0) or f"`{listed_by}` shows them."
            raise BeaconError(
                "\n".join([f'no rule has the id "{rule_id}". {hint}', *self.warnings])
            )
        return self.rules[rule_id]

    def with_exceptions(self) -> "Library":
        """Return a library whose rules ignore the events that the installed exceptions name."""
        exceptions = load_exceptions(self.rules)
        rules = {
            rule_id: installed._replace(rule=narrowed(installed.rule, exceptions.of(rule_id)))
            for rule_id, installed in self.rules.items()
        }
        return Library(rules, self.warnings, exceptions)

    def enabled(self) -> list[Compiled]:
        return [installed.rule for installed in self.rules.values() if installed.enabled]


class _DisabledRules(RecordFile, kw_only=True):
    """The content of `disabled.json`, which lists the ids of the disabled rules."""

    version: int = 1
    disabled: list[str] | None = None


def load_installed() -> Library:
    """Load all installed rules. A rule of the user's replaces a built-in one with its id."""
    cache = RuleCache()
    built_in = load_files(files_in_folder(PACK), cache)
    custom = load_files(files_in_folder(rules_folder()), cache)
    cache.save()
    disabled = disabled_rules()
    if disabled is None and disabled_rules_path().exists():
        custom.warnings.append(
            f"{disabled_rules_path()} is damaged, so every rule runs. "
            "`beacon rules disable` renews it."
        )
    rules = {
        rule_id: installed._replace(enabled=rule_id not in (disabled or ()))
        for rule_id, installed in sorted((built_in.rules | custom.rules).items())
    }
    log.debug("loaded %d built-in and %d custom rules", len(built_in.rules), len(custom.rules))
    return Library(rules, built_in.warnings + custom.warnings).with_exceptions()


def load_files(files: Iterable[RuleFile], cache: RuleCache) -> Library:
    """Compile the files. One that is broken, or repeats an id, is skipped with a warning."""
    library = Library()
    for file in files:
        try:
            rule = cache.compiled(file)
            if earlier := library.rules.get(rule.id):
                raise duplicate_id_error(rule.id, file.origin, earlier.origin)
            library.rules[rule.id] = Installed(rule, file.origin)
        except BeaconError as error:
            log.failure(f"skipped the rule file {file.origin}", error)
            library.warnings.append(f"skipped a rule. {error}")
    return library


def duplicate_id_error(rule_id: str, origin: str, earlier: str) -> BeaconError:
    return BeaconError(f'{origin}: the id "{rule_id}" is that of {earlier} too. Change one.')


def save_enabled(rule_ids: Iterable[str], *, on: bool) -> None:
    """Enable or disable the rules with these ids."""
    before, named = set(disabled_rules() or ()), set(rule_ids)
    save_state(
        disabled_rules_path(),
        _DisabledRules(disabled=sorted(before - named if on else before | named)),
    )


def disabled_rules() -> list[str] | None:
    """Return the disabled ids, or None if the file is missing or damaged.

    Every rule then runs, which is the safer choice.
    """
    try:
        return load_state(disabled_rules_path(), _DisabledRules).disabled
    except DamagedRecord:
        return None

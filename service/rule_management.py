"""Lists, checks, adds, removes, enables and disables rules."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from ..core.config.settings import Capture
from ..core.config.validation import suggestion
from ..core.errors import BeaconError
from ..core.fs.files import replace_file
from ..core.fs.layout import rules_folder
from ..core.model.event import Event
from ..ingest.pipeline import Pipeline
from ..rules.cache import PACK
from ..rules.field_sources import SOURCES
from ..rules.fields import fields
from ..rules.files import rule_files
from ..rules.library import Installed, Library, load_installed, save_enabled
from ..rules.lint import Linter, Verdict


class Added(NamedTuple):
    verdicts: list[Verdict]
    rule_ids: list[str]
    """This is empty if any rule failed, since a pack is added whole or not at all."""


def installed_rules() -> tuple[list[dict[str, object]], list[str]]:
    """Return a row for each built-in or added rule, and warnings about those that do not load."""
    library = load_installed()
    rows: list[dict[str, object]] = [
        {
            "id": each.rule.id,
            "severity": each.rule.severity,
            "status": each.rule.status,
            "source": "built-in" if each.is_built_in else "added",
            "enabled": each.enabled,
            "title": each.rule.title,
            "path": each.origin,
        }
        for each in library.rules.values()
    ]
    return rows, library.all_warnings()


def listed_fields() -> list[dict[str, object]]:
    """Return a row for each field that a rule can use, with where its values come from."""
    return [
        {
            "name": f"e.{name}",
            "type": fields()[name].type,
            "source": source.describe(),
            "filled_by": source.filled_by,
            "channels": source.channels,
            "actions": source.actions,
        }
        for name, source in sorted(SOURCES.items())
    ]


def default_lint_path() -> Path:
    """Return the first folder that holds rules: ./rules, the added rules, or the built-in ones."""
    folders = (Path("rules"), rules_folder(), PACK)
    return next(folder for folder in folders if any(folder.rglob("*.y*ml")))


def lint(path: Path) -> Iterator[Verdict]:
    """Check each rule at `path`, run its tests, and yield a verdict on it."""
    pipeline = Pipeline(Capture())

    def clean(event: Event) -> Event:
        return cast(Event, pipeline.process(event)[0])

    return Linter(pipeline.redact, clean).lint(rule_files(path))


def add(path: Path, *, force: bool = False) -> Added:
    """Install the rules at `path` if all pass. Only `force` replaces a rule with the same id."""
    verdicts = list(lint(path))
    if any(verdict.outcome == "FAIL" for verdict in verdicts):
        return Added(verdicts, [])
    texts = {v.rule_id: v.file.text().encode() for v in verdicts if v.outcome == "ok" and v.rule_id}
    installed = load_installed().rules
    paths = {rule_id: _path_of(rule_id, installed.get(rule_id)) for rule_id in texts}
    for rule_id, rule_path in paths.items():
        is_taken = (
            rule_path.read_bytes() != texts[rule_id] if rule_path.exists() else rule_id in installed
        )
        if is_taken and not force:
            raise BeaconError(
                f'another rule with the id "{rule_id}" is installed, so nothing was added. '
                "Add --force to replace it."
            )
    for rule_id, rule_path in paths.items():
        replace_file(rule_path, texts[rule_id])
    load_installed()  # This fills the cache, so that the next sync need not.
    return Added(verdicts, list(texts))


def remove(rule_id: str) -> None:
    library = load_installed()
    rule_path = _path_of(rule_id, library.rules.get(rule_id))
    # A rule that is broken is not in the library, and can still be removed.
    is_removable = rule_path.exists() and (
        rule_path.parent == rules_folder() or rule_id in library.rules
    )
    if not is_removable and _require_installed(library, rule_id):
        raise BeaconError(f'"{rule_id}" is built in. Turn it off: beacon rules disable {rule_id}')
    rule_path.unlink()
    save_enabled([rule_id], on=True)


def set_enabled(rule_ids: Sequence[str], *, on: bool) -> None:
    library = load_installed()
    save_enabled([_require_installed(library, rule_id).rule.id for rule_id in rule_ids], on=on)
    if not on:
        from .alert_queues import withdraw_rules

        withdraw_rules(rule_ids)


def _path_of(rule_id: str, installed: Installed | None) -> Path:
    """Return the file that holds an added rule, or the file that a new rule would get."""
    is_added = installed and not installed.is_built_in
    return (
        Path(installed.origin)
        if installed and is_added
        else rules_folder() / f"{rule_id}.rule.yaml"
    )


def _require_installed(library: Library, rule_id: str) -> Installed:
    if rule_id not in library.rules:
        hint = suggestion(rule_id, library.rules, max_listed=0) or "`beacon rules list` shows them."
        raise BeaconError(f'no rule has the id "{rule_id}". {hint}')
    return library.rules[rule_id]

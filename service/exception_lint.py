"""Checks rule files together with the exceptions that are kept beside them."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..core.fs.layout import exceptions_path
from ..rules.cache import RuleCache
from ..rules.exceptions import load_exceptions
from ..rules.files import RuleFile, files_in_folder
from ..rules.library import load_files, load_installed
from ..rules.lint import Verdict
from . import rule_management


def lint_with_exceptions(given: Path | None) -> Iterator[Verdict]:
    """Yield the verdicts on the rules at a path, and then on the exceptions that are kept there.

    Without a path, the installed exceptions are checked too.
    """
    path = given or rule_management.default_lint_path()
    rule_ids = set(load_installed().rules)
    if path.suffix == ".toml" and path.is_file():
        files = [path]
        rule_ids |= load_files(files_in_folder(path.parent), RuleCache()).rules.keys()
    else:
        files = [path.absolute() / exceptions_path().name, *([] if given else [exceptions_path()])]
        for verdict in rule_management.lint(path):
            rule_ids.add(verdict.rule_id or "")
            yield verdict
    for found in filter(os.path.lexists, dict.fromkeys(files)):
        exceptions, file = load_exceptions(rule_ids, found), RuleFile(str(found), b"")
        yield from (Verdict("FAIL", file, None, problem) for problem in exceptions.problems())
        if not exceptions.problems():
            yield Verdict("ok", file, None, f"{len(exceptions.entries)} exception(s)")

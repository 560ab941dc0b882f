"""Decides whether a later run of a check reaches what an earlier one failed on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from . import outputs
from .checks import GO_PACKAGE, Check
from .outputs import Output
from .pipes import Grep
from .programs import CODE_CHECKS, Kind
from .verdicts import failing_kinds

# A plain `test` task does not usually run these suites.
_SEPARATE_SUITE = re.compile("e2e|integration|acceptance|smoke|eval|bench", re.IGNORECASE)
# Unlike `check`, a task such as `check:links` runs one check of its own.
_CHECKS_EVERYTHING = re.compile(
    r"(?:run.)?(?:checks?|verify|validate|ci|all|precommit|qa|build|package|install)"
    r"(?:.(?:all|ci|sh|py))*"
)
_ALTERNATIVES = re.compile(r"\|| or |,")
_LITERAL = re.compile(r"\w+")
_INCLUDED: dict[Kind, tuple[Kind, ...]] = {
    "all": ("test", "lint", "format", "types", "build"),
    "lint": ("format",),
    "build": ("types",),
}
_COMPILED = ("go", "rust", "java", "dotnet", "swift")
_GETS_PAST: dict[Kind, tuple[Kind, ...]] = {
    "commit": ("commit",),
    "merge": ("merge", "commit", "push"),
    "push": ("push", "pull request"),
    "pull request": ("pull request", "ci"),
    "ci": ("ci",),
}
_MAX_NAMED = 30


@dataclass
class Fault:
    """What a check failed on, as far as its output says. Later runs take items off the lists."""

    check: Check
    kinds: list[Kind]
    scope: list[str]
    files: list[str]
    tests: list[str]
    output: Output

    @cached_property
    def lines(self) -> list[str]:
        return self.output.all(outputs.FAILURE_LINES)[-_MAX_NAMED:]

    def is_gone_from(self, output: Output, greps: Sequence[Grep]) -> bool:
        """Return whether an output with no verdict would show this failure, and does not."""
        if any(map(output.contains, self.lines)):
            return False
        if not greps:
            return True
        shown = [line for line in self.lines if all(grep.keeps(line) for grep in greps)]
        hidden = "\n".join({*self.lines} - {*shown})
        text = "\n".join(shown)
        return bool(shown) and all(file in text or file not in hidden for file in self.files)


def fault_of(check: Check, output: Output) -> Fault:
    kinds = failing_kinds(check, output)
    tests = output.all(outputs.FAILED_TESTS) if "test" in kinds else []
    files = output.all(outputs.FAILED_FILES if "test" in kinds else outputs.DIAGNOSED_FILES)
    # An output that was cut names only some of the failures that it counts.
    counted = max(map(int, output.all(outputs.FAILED_COUNT)), default=0)
    if counted > max(len(tests), len(files)) or len({*files}) > _MAX_NAMED:
        files, tests = [], []
    if check.name == "unittest":
        files = [file.replace(".", "/") for file in files]
    elif check.language == "go" and "test" not in kinds:
        files = [file.rpartition("/")[0] for file in files]
    tests = list({*tests}) if len({*tests}) <= _MAX_NAMED else []
    return Fault(check, kinds, [*check.scope], list({*files}), tests, output)


def settle(fault: Fault, later: Check, *, has_passed: bool) -> bool:
    """Return whether the later run takes the fault's place, and note any part that it passed."""
    earlier = fault.check
    if earlier.kind not in CODE_CHECKS or later.kind not in CODE_CHECKS:
        return _is_same_action(earlier, later, has_passed)
    if not _is_same_check(fault, later, has_passed):
        return False
    if later.skips and later.skips != earlier.skips and _may_skip(later.skips, fault):
        return False
    reaches_all = _reaches_scope(fault, later)
    if not later.tests or later.tests == earlier.tests:
        if reaches_all:
            return True
        left = fault.files
        for path in later.scope:
            left = _not_reached(left, path, earlier.folder)
        if fault.files and not left:
            return True
        if has_passed:
            fault.files = left
            fault.scope = [path for path in fault.scope if not _is_in(path, later.scope)]
        return False
    overlaps = reaches_all or any(_is_in(path, earlier.scope) for path in later.scope)
    if not overlaps:
        return False
    wanted = fault.tests or [name for test in earlier.tests for name in _ALTERNATIVES.split(test)]
    left = [test for test in wanted if not _selects(later.tests, test)]
    if has_passed and fault.tests:
        fault.tests = left
    return bool(wanted) and not left


def _may_skip(skips: Sequence[str], fault: Fault) -> bool:
    named = " ".join([*fault.files, *fault.tests])
    return not named or _selects(skips, named)


def _is_same_action(earlier: Check, later: Check, has_passed: bool) -> bool:
    if earlier.kind == "install":
        return later.language == earlier.language and (has_passed or later.kind == "install")
    if earlier.kind == "other" or not has_passed:
        return later.name == earlier.name
    is_merged = earlier.kind == "ci" and later.name.endswith("r merge")
    return is_merged or later.kind in _GETS_PAST.get(earlier.kind, ())


def _is_same_check(fault: Fault, later: Check, has_passed: bool) -> bool:
    """Return whether the later command runs the tool that failed, whatever it runs it on."""
    earlier = fault.check
    if earlier.language and later.language and earlier.language != later.language:
        return False
    if earlier.tags and earlier.tags != later.tags and not _SEPARATE_SUITE.search(later.name):
        return False
    if earlier.name == later.name:
        return True
    is_compiled = (earlier.language or later.language) in _COMPILED
    kinds = fault.kinds or [earlier.kind]
    if not has_passed:
        # A task may stop before it reaches the tool that failed.
        return kinds == [later.kind] == ["test"] and _runs_same_suite(earlier, later)
    if kinds == ["build"] and is_compiled and later.kind in ("test", "lint", "build"):
        return True
    if (earlier.name, later.name) == ("go vet", "go test"):
        return True  # It compiles the same files, and runs the main checks of `go vet` too.
    if later.kind == "all" and not _CHECKS_EVERYTHING.fullmatch(later.name):
        return False
    reached = (later.kind, *_INCLUDED.get(later.kind, ())) if later.is_task else (later.kind,)
    if not {*kinds} <= {*reached} or not _runs_same_suite(earlier, later):
        return False
    if earlier.is_task and later.is_task and earlier.kind == later.kind == "lint":
        return later.name in earlier.name or bool(fault.kinds and earlier.name in later.name)
    if earlier.is_task or later.is_task:
        return True
    return later.kind == "test" or (earlier.name, later.name) == ("go vet", "golangci-lint run")


def _runs_same_suite(earlier: Check, later: Check) -> bool:
    """Return False if only one of the two is a suite of its own, such as the end-to-end tests."""
    if earlier.is_task == later.is_task:
        return _suites(earlier.name) == _suites(later.name)
    task, tool = (earlier, later) if earlier.is_task else (later, earlier)
    words = " ".join([tool.name, tool.tags, tool.folder.rpartition("/")[2], *tool.paths])
    if tool.name.startswith(("playwright", "cypress")):
        return "e2e" in _suites(task.name)
    return _suites(task.name) <= _suites(words)


def _suites(text: str) -> set[str]:
    return {*_SEPARATE_SUITE.findall(text.lower())}


def _reaches_scope(fault: Fault, later: Check) -> bool:
    earlier = fault.check
    if all(_is_in(path, later.scope) for path in fault.scope):
        return True
    # Not every runtime records the folder, and a package's name is often only its folder's end.
    if _arguments(earlier) != _arguments(later):
        return False
    is_same_name = earlier.folder.rpartition("/")[2] == later.folder.rpartition("/")[2]
    is_beside = _is_in(earlier.folder, [later.folder]) or earlier.folder == "."
    return is_same_name or is_beside or (not fault.files and _is_in(later.folder, [earlier.folder]))


def _arguments(check: Check) -> list[str]:
    return [path.removeprefix(check.folder) for path in check.paths]


def _is_in(path: str, scope: Sequence[str]) -> bool:
    # Jest and its like take the start of a name, and unittest takes a module without `.py`.
    return any(
        outer == "." or path == outer or path.startswith((f"{outer}/", f"{outer}."))
        for outer in scope
    )


def _not_reached(files: list[str], path: str, folder: str) -> list[str]:
    """Return the files that a run on `path` leaves out. They are named from some unknown folder."""
    is_package = path.endswith(GO_PACKAGE)
    path = path.removesuffix(GO_PACKAGE)
    if path == folder:
        end = "/" + path.rpartition("/")[2]
    elif path.startswith(f"{folder}/"):
        end = path.removeprefix(folder)
    else:
        end = "/" + "/".join(path.split("/")[-2:])
    as_folder, as_stem = f"{end}/", f"{end}."

    def is_reached(file: str) -> bool:
        if file == "/":
            return path == folder or end == file
        is_inside = not is_package and (as_folder in file or as_stem in file)
        return is_inside or file.endswith(end) or path.endswith(file)

    return [file for file in files if not is_reached("/" + file.removeprefix("./").lstrip("/"))]


def _selects(patterns: Sequence[str], test: str) -> bool:
    """Return whether a filter selects a test. Its words are compared, and it is never compiled."""
    test = test.lower()
    choices = (choice for pattern in patterns for choice in _ALTERNATIVES.split(pattern.lower()))
    return any(
        words and "not" not in words[:1] and all(word in test for word in words)
        for words in map(_LITERAL.findall, choices)
    )

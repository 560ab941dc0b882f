"""Recognises what a simple command checks, however it is spelled."""

import posixpath
import re
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import NamedTuple

from .programs import (
    CODE_CHECKS,
    INTERPRETERS,
    LOOK_UPS,
    TASK_RUNNERS,
    TOOLS,
    WRAPPERS,
    Kind,
    kind_of_name,
)

GO_PACKAGE = "/*.go"
"""Ends the path of a Go package, which does not include the packages below it."""

_NAME_OPTIONS = {
    *("-run", "-k", "-t", "--testNamePattern", "--test-name-pattern", "-g", "--grep", "--example"),
    *("--tests", "-Dtest", "--filter", "-R", "-m"),
}
_SKIP_OPTIONS = {"--ignore", "--deselect", "-skip", "--skip", "--exclude", "--grep-invert"}
_FOLDER_OPTIONS = {"-C", "--cwd", "--dir", "--prefix", "--directory"}
_PACKAGE_OPTIONS = {"--filter", "-F", "--workspace", "-w", "-pl", "--scope"}
_OPTIONS_WITH_VALUES = {
    *_NAME_OPTIONS,
    *_SKIP_OPTIONS,
    *_FOLDER_OPTIONS,
    *("-c", "--config", "-o", "-p", "--package", "--project", "-n", "-j", "-u", "--with"),
    *("-tags", "-timeout", "--timeout", "-count", "-bench", "--reporter", "--tb"),
    *("--format", "--features", "--extra", "--group", "--python"),
    *("--env-file", "--ext", "--select", "--cov", "--target", "--configuration", "--max-warnings"),
}
_ASKS_ONLY = {"--help", "-h", "--version", "--dry-run", "--collect-only", "--list", "--listTests"}
_FILLERS = {"run", "run-script", "run-many", "discover", "clean", "--", "workspaces", "foreach"}
# These tasks run until they are stopped.
_SERVERS = ("dev", "start", "serve", "watch", "preview")
_CHANGES_GITHUB = {"create", "edit", "comment", "review", "close", "POST", "PATCH", "PUT"}
_LOOK_UP_SUBCOMMANDS = {
    *("search", "find", "list", "ls", "show", "view", "get", "describe", "inspect", "query"),
    *("status", "info", "log", "logs", "help", "version", "whoami"),
}
_SETTING = re.compile(r"\w+=|\d+[smh]?$|[\w-]+@[\d.]+$")
_HOME = re.compile(r"^(?:/(?:home|Users)/[^/]+|/root|\$HOME)(?=/|$)")
SCRATCH = ("/tmp/", "/private/", "/var/folders/", "$")
_MAX_ARGUMENTS = 60


class Check(NamedTuple):
    """What a command checks. Spellings that check the same thing give equal values."""

    kind: Kind
    name: str
    """The tool, such as `go test`, or the task, such as `lint:go`."""
    language: str | None = None
    is_task: bool = False
    """True for a task or a script, which runs tools that the command line does not name."""
    folder: str = ""
    paths: tuple[str, ...] = ()
    """The files and folders that it is limited to, including `folder` in each."""
    tests: tuple[str, ...] = ()
    """The patterns of the test names that it is limited to."""
    tags: str = ""
    skips: tuple[str, ...] = ()
    """The files and tests that it was told to leave out."""

    @property
    def scope(self) -> tuple[str, ...]:
        return self.paths or (self.folder,)

    @property
    def ignores_settings(self) -> bool:
        """True for `tsc FILE`, which does not read the project's settings."""
        return self.name == "tsc" and self.scope[0].endswith((".ts", ".tsx"))


def located(folder: str, path: str) -> str:
    """Return the path as seen from the folder, with any home folder as `~`."""
    path = _HOME.sub("~", path.replace("\\", "/"))
    return posixpath.normpath(path if path.startswith("~") else posixpath.join(folder, path))


def checks_in(words: Sequence[str], folder: str) -> list[Check]:
    """Return what a simple command checks. A look-up or a probe checks nothing."""
    words = unwrapped(words)
    if not words or _ASKS_ONLY.intersection(words):
        return []
    program = _program(words[0])
    arguments = words[1:]
    if program in ("git", "go", "cargo"):
        while arguments and arguments[0].startswith(("-", "+")):
            if arguments[0] == "-C" and arguments[1:]:
                folder = located(folder, arguments[1])
            arguments = arguments[2 if arguments[0] in ("-C", "-c") else 1 :]
    if name := _known([program, *arguments[:2]], TOOLS):
        return [_tool_check(name, arguments[name.count(" ") :], folder)]
    if program == "gh" and _CHANGES_GITHUB.intersection(arguments[1:4]):
        # When a subcommand fails, the usual way round it is `gh api`.
        return [Check("other", program)]
    if _known([program, *arguments[:2]], LOOK_UPS):
        return []
    if program in TASK_RUNNERS:
        return _task_checks(program, arguments, folder)
    return _script_checks(words, folder)


def unwrapped(words: Sequence[str]) -> list[str]:
    """Remove variables, and programs such as `env`, `npx` or `python -m` that start another."""
    rest = list(words[:_MAX_ARGUMENTS])
    while rest:
        program = _program(rest[0])
        if wrapper := _known([program, *rest[1:2]], WRAPPERS):
            rest = rest[wrapper.count(" ") + 1 :]
        elif program == "python" and "-m" in rest[1:3]:
            rest = rest[rest.index("-m") + 1 :]
        elif program in ("python", "php") and rest[1:2] in (["manage.py"], ["artisan"]):
            rest = rest[1:]
        elif rest[0].startswith("-") or _SETTING.match(rest[0]):
            rest = rest[2 if rest[0] in _OPTIONS_WITH_VALUES else 1 :]
        else:
            break
    return rest


@lru_cache(maxsize=1024)
def _program(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower().partition("@")[0]
    name = name.removesuffix(".exe").removesuffix(".cmd").removesuffix(".bat")
    return "python" if name.rstrip("0123456789.") in ("python", "py") else name


def _known(words: Sequence[str], names: Container[str]) -> str | None:
    """Return the longest of the names that the words begin with."""
    for count in range(len(words), 0, -1):
        if (start := " ".join(words[:count])) in names:
            return start
    return None


def _parsed(
    arguments: Sequence[str], with_values: Container[str]
) -> tuple[list[str], dict[str, str]]:
    """Return the positional arguments, and the options with their values."""
    positional: list[str] = []
    options: dict[str, str] = {}
    rest = iter(arguments)
    for word in rest:
        if word.startswith("-"):
            name, equals, value = word.partition("=")
            options[name] = value if equals or name not in with_values else next(rest, "")
        elif word not in _FILLERS and not word.isdigit() and "=" not in word:
            positional.append(word)
    return positional, options


def _tool_check(name: str, arguments: Sequence[str], folder: str) -> Check:
    kind, language = TOOLS[name]
    if kind not in CODE_CHECKS:
        return Check(kind, name, language)
    targets, options = _parsed(arguments, _OPTIONS_WITH_VALUES)
    if language == "go":
        targets = [
            target.removesuffix("...") or "." if target.endswith("...") else target + GO_PACKAGE
            for target in targets or ["./..." if name == "golangci-lint run" else "."]
        ]
    elif name == "unittest":
        targets = [_unittest_target(target) for target in targets]
    elif language == "rust":
        package = options.get("-p") or options.get("--package")
        folder = located(folder, package or ".")
        targets = [f"::{target}" for target in targets]
    elif name.endswith("tsc") and (project := options.get("-p") or options.get("--project")):
        targets = [project.removesuffix("tsconfig.json") or "."]
    check = Check(kind, "ruff check" if name == "ruff" else name, language, folder=folder)
    return _limited(check, targets, options)


def _unittest_target(target: str) -> str:
    """Turn `tests.test_a.Case.test_b` into `tests/test_a.py::test_b`."""
    if "/" in target or target.endswith(".py"):
        return target
    names = target.split(".")
    modules = next((at for at, name in enumerate(names) if name[:1].isupper()), len(names))
    path = "/".join(names[:modules])
    return f"{path}::{names[-1]}" if names[modules:] else path


def _limited(check: Check, targets: Sequence[str], options: dict[str, str]) -> Check:
    """Return the check with the paths and the test names that its arguments limit it to."""
    tests = [value for name, value in options.items() if name in _NAME_OPTIONS and value]
    tests += [target.rpartition("::")[2] for target in targets if "::" in target]
    paths = {located(check.folder, target.partition("::")[0]) for target in targets}
    return check._replace(
        paths=() if check.folder in paths else tuple(sorted(paths)),
        tests=tuple(tests) if check.kind == "test" else (),
        skips=tuple(value for name, value in options.items() if name in _SKIP_OPTIONS),
        tags=options.get("-tags", ""),
    )


def _task_checks(runner: str, arguments: list[str], folder: str) -> list[Check]:
    language = TASK_RUNNERS[runner]
    if arguments[:1] == ["workspace"]:
        arguments = ["--workspace", *arguments[1:]]
    selectors = _PACKAGE_OPTIONS - ({"-w"} if runner != "npm" else set[str]())
    names, options = _parsed(arguments, _OPTIONS_WITH_VALUES | selectors)
    for option in [option for option in options if option in _FOLDER_OPTIONS | selectors]:
        value = options.pop(option)
        folder = located(folder, value.rpartition("/")[2] if value[:1] == "@" else value)
    if language == "javascript" and names:
        if f"{runner} {names[0]}" in TOOLS:
            return checks_in([runner, *arguments[arguments.index(names[0]) :]], folder)
        program = names[names[0] == "exec" :][:1]
        if program and _known(program + names[names.index(program[0]) + 1 :][:1], TOOLS):
            return checks_in(arguments[arguments.index(program[0]) :], folder)
        if runner == "bun" and "." in names[0]:
            return _script_checks(names, folder)
    if "-e" in options and runner == "bun":
        return []
    takes_several = runner in ("make", "gmake", "turbo") or language == "java"
    tasks, targets = (names, []) if takes_several else (names[:1], names[1:])
    checks: list[Check] = []
    for task in [task for task in tasks or ["build"] if task not in _SERVERS]:
        place = folder
        if language == "java":
            module, _, task = task.rpartition(":")
            place = located(folder, module.strip(":").replace(":", "/"))
        # In Gradle and Maven, these tasks also run the tests.
        is_all = language == "java" and task in ("build", "package", "install")
        kind = "all" if is_all else kind_of_name(task)
        checks.append(_limited(Check(kind, task, language, True, place), targets, options))
    return checks


def _script_checks(words: Sequence[str], folder: str) -> list[Check]:
    """Recognise any other program. Code on the command line or in a scratch folder is a probe."""
    if _program(words[0]) in INTERPRETERS:
        if {"-", "-c", "-e", "-p", "--eval"}.intersection(words[1:3]):
            return []
        words = [word for word in words[1:] if not word.startswith("-")]
    if not words or any(word.startswith(SCRATCH) for word in words[:3]):
        return []
    script = words[0].rpartition("/")[2]
    subcommand = [word for word in words[1:2] if word.isalpha()]
    if _LOOK_UP_SUBCOMMANDS.intersection(words[1:3]):
        return []
    name = " ".join([script, *subcommand])
    if (kind := kind_of_name(name)) != "other":
        return [Check(kind, name, None, True, folder)]
    return [Check("other", name)]

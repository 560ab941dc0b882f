"""Reads what test runners, compilers, linters and git print.

The patterns are RE2's, so a search takes linear time whatever the output holds.
"""

from functools import cache
from typing import Any

import re2  # pyright: ignore[reportMissingTypeStubs]

from ....core.model.text import printable
from .programs import Kind

_RE2: Any = re2
_START_LENGTH, _END_LENGTH = 8000, 24_000

# A task runner may put a label before each line, as in `[lint] ` or `web:test: `.
_LINE = r"^(?:\[[^\]\n]+\] |[\w@/.-]+[: ][\w:-]+: )?[ \t]*"
_SOME = r"[1-9]\d*"
_FILE = r"[\w@./\\\[\]-]+\.[a-z]{1,6}"

_FAILED: dict[Kind, str] = {
    "test": rf"{_LINE}(?:--- FAIL|FAIL(?:ED)?\b|\(fail\) |✗ .* > |not ok \d|panic: |ERROR \S+\.py"
    rf"|{_SOME} (?:fail|failed|failing)\b|(?:Tests?|Test Files|Test Suites):? .*\b{_SOME} failed"
    rf"|[#ℹ] fail {_SOME}"  # noqa: RUF001
    r"|test result: FAILED|Failed! |FAILURES!|Failed \S+ \[\d|✖ failing tests)"
    rf"|\b{_SOME} (?:failed|errors?)\b.* in [\d.]+s|\d (?:examples?|tests?), {_SOME} failures?"
    rf"|Tests run: \d+, Failures: (?:{_SOME}|0, Errors: {_SOME})|tests completed, {_SOME} failed"
    rf"|\d assertions, {_SOME} failures|error: test failed|{_SOME} tests? failed",
    "types": rf"\berror TS\d+|Found {_SOME} errors? in |^{_SOME} errors?, \d+ warnings?"
    r"|\.pyi?:\d+(?::\d+)?(?::| -) error: ",
    "lint": rf"{_LINE}(?:{_SOME} issues?:|\* \w+: \d+$|Found {_SOME} errors?\.)"
    rf"|problems? \({_SOME} errors?|^\s+\d+:\d+ +error |{_SOME} offenses? detected"
    rf"|\.pyi?:\d+:\d+: [A-Z]+\d+ |\.{{4}}Failed$|Some \w+ were emitted"
    rf"|^\S+ (?:lint/\S+|format|organizeImports) .*━━|\({_SOME} remaining"
    rf"|fixed, {_SOME} remaining|\[\*\] {_SOME} fixable",
    "format": r"(?i:would reformat)|would be reformatted|Code style issues found|^Diff in ",
    "build": r"^error(?:\[E\d+\]|: could not compile)|BUILD FAIL(?:ED|URE)|Build (?:FAILED|failed)"
    r"|[\d)]: (?:fatal )?error(?: [A-Z]+\d+)?: |Failed to compile|error during build"
    r"|failed to solve",
    "install": r"^(?:npm (?:ERR!|error)|ERROR: |error: )|ERR_PNPM_|No solution found",
    "commit": r"husky - .*(?:failed|exited)|hook (?:failed|exited|declined)|\.{4}Failed$"
    r"|^🥊 |gpg failed to sign|index\.lock'",
    "merge": r"^CONFLICT \(|(?i:could not apply)|Automatic merge failed|^error: cannot (?:re|pu)",
    "push": r"failed to push some refs|! \[(?:remote )?rejected\]|Could not read from remote"
    r"|^fatal: (?:unable to access|The current branch|Authentication)",
    "pull request": r"pull request create failed|is not mergeable|^GraphQL: ",
    "ci": r"\tfail\t|^X \S|completed with 'failure'|Some checks were not successful",
}
_PASSED: dict[Kind, str] = {
    "test": rf"{_LINE}(?:ok\s|PASS\b|--- PASS|OK\b|Passed! |[#ℹ] fail 0|0 fail\b)"  # noqa: RUF001
    r"|\d pass(?:ed|ing)?\b"
    r"|test result: ok|\b0 failures|Failures: 0, Errors: 0|BUILD SUCCESS|(?i:tests passed)",
    "types": r"Success: no issues|^0 errors",
    "lint": r"\b0 issues|All checks passed|no offenses|No fixes applied",
    "build": r"BUILD SUCCESS|Build succeeded|built in \d|Compiled successfully|^\s+Finished ",
    "commit": r"^\[[^\]\n]+ [0-9a-f]{7,}\] |nothing (?:added )?to commit|no changes added",
    "merge": r"Successfully rebased|Fast-forward|Merge made by|up to date",
    "push": r"^ [ +*] ?(?:[0-9a-f]+\.\.|\[new ).* -> |Everything up-to-date",
    "pull request": r"^https://\S+/(?:pull|merge_requests)/\d+|(?i:merged pull request)",
    "ci": r"\tpass\t|All checks were successful|completed with 'success'",
}

TASK_FAILED = (
    r"make(?:\[\d+\])?: \*\*\* |ERROR.* task failed|^npm (?:ERR!|error) |ELIFECYCLE|ERR_PNPM_RECURS"
    r"|(?i:recipe) \S+ failed|Failed to run task|Command failed with exit code|run failed: "
    rf"|script \S+ exited with code {_SOME}|BUILD FAIL(?:ED|URE)|rake aborted"
)
DIAGNOSTIC = (
    rf"{_LINE}(?:vet: )?\S+\.go:\d+:\d+: |^error(?:\[E\d+\]|: could not compile)|: error CS\d+"
)
"""Matches a compiler's error, which a test run or a linter may print as well as a build."""
CONFLICT = r"(?i)conflict|could not apply|--continue"
HOOK = r"pre-(?:commit|push)|commit-msg"
CRASHED = r"^Traceback \(most recent call last\)"
ENDS_WITH_ERROR = r"(?:\b[Ee]rror|ERROR|^fatal|\wError): .*\s*\z"
ENDS_WITH_FINDING = rf"^{_FILE}:\d+(?::\d+)?:? .*\s*\z"
WARNING = r"(?i)\bwarn"
STATED_FAILURE = rf"(?i)^\W*(?:\w+[ _])?(?:exit(?:[ _]?(?:code|status))?|rc)[=: ]+{_SOME}\W*$"
STATED_SUCCESS = STATED_FAILURE.replace(_SOME, "0")
PENDING = r"\tpending\t|no checks reported|still pending"
STOPPED = (
    r"(?i)^(?:error: )?command (?:aborted|timed out|was (?:killed|interrupted|cancell?ed))"
    r"|^\[(?:request|tool call) (?:interrupted|stopped)|^interrupted\b|^KeyboardInterrupt"
    r"|aborted by user|user aborted|^\^C"
)
NOT_RUN = (
    r"(?i)command (?:\S+ )?not found|sh: (?:\d+: )?\S+: not found|is not recognized as"
    r"|sandbox\(?denied|operation not permitted|exec format error|: no module named \w+$"
    r"|missing script|script not found|no rule to make target \S+ +stop|no task \S+ found"
    r"|does not contain recipe|main module|unknown (?:flag|option|command)|matched no packages"
    r"|unrecognized (?:arguments|option|flag)|flag provided but not defined|no go files|^usage: "
    r"|no test(?: file)?s found|did not match any|go\.mod file not found|directory not found"
    r"|no tests ran|unexpected argument|_NO_SCRIPT|no projects matched|unrecognized subcommand"
)
"""Matches the output of a command that was mistyped, is missing, or that a sandbox stopped."""
IGNORED_SETTINGS = r"node_modules/\S+ .*error TS|error TS(?:1259|2802|2867|5112|6142|17004|18028)"
"""Matches errors that `tsc FILE` reports only because it does not read the project's settings."""
RAN_NOTHING = r"no tests to run|no tests ran|^Ran 0 tests"
LOOK_UP_FAILED = (
    r"^(?:\(eval\)|zsh|(?:/bin/)?bash|sh|cd|ls|cat|sed|grep|rg|head|tail|find|rm|cp|mv|jq|wc):"
    r"|^fatal: (?:pathspec|ambiguous|bad |path |not a git)|^The following paths are ignored"
)
LOG_FILE = r"Output is being written to: (\S+?)\.?(?:\s|$)"

FAILURE_LINES = r"^(.*(?:(?i:fail|error)|[✗✘×]|\.\w+[:(]\d).*)$"  # noqa: RUF001
FAILED_FILES = (
    rf"{_LINE}(?:FAIL\t(\S+)|(?:FAIL(?:ED)?|ERROR) +(?:\|\S+\| +)?({_FILE})|rspec ({_FILE}):"
    r"|(?:FAIL|ERROR): \w+ \(([\w.]+?)\.[A-Z])"
)
DIAGNOSED_FILES = rf"{_LINE}(?:--> )?({_FILE})(?::\d+|\(\d+,\d+\))|^(/{_FILE})$"
FAILED_TESTS = (
    rf"{_LINE}(?:--- FAIL: (\w+)|FAILED (?:\S+::)?(\w+)(?:\[| - |$)|(?:FAIL|ERROR): (\w+) \("
    r"|test (\S+) \.\.\. FAILED|(?:\(fail\)|●|✗|FAIL .*? >) (.+)|Failed (\S+) \[\d"
    r"|(\w+ > .+) FAILED)"
)
NONE_FAILED = r"\b0 (?:fail|failed|failures|issues|errors)\b|^ok\s+\S+\s+[\d(]"
SOME_FAILED = rf"\b{_SOME} (?:fail|failed|failing|failures?)\b"
FAILED_COUNT = r"\b(\d{1,9}) (?:fail|failed|failing|failures?)\b"


class Output:
    """The two ends of a command's output, without colours."""

    def __init__(self, text: str | None) -> None:
        self.whole = text = text or ""
        if len(text) > _START_LENGTH + _END_LENGTH:
            text = f"{text[:_START_LENGTH]}\n{text[-_END_LENGTH:]}"
        self._text = (printable(text) if "\x1b" in text or "\r" in text else text).encode(
            errors="replace"
        )
        self.is_empty = not self._text.strip() or "no output)" in text[:40]

    def has(self, pattern: str) -> bool:
        return _compiled(pattern).search(self._text) is not None

    def all(self, pattern: str) -> list[str]:
        """Return the text of the group that took part in each match."""
        matches = _compiled(pattern).finditer(self._text)
        return [b"".join(filter(None, match.groups())).decode() for match in matches]

    def contains(self, line: str) -> bool:
        return line.encode() in self._text

    def line_count(self) -> int:
        return self._text.rstrip().count(b"\n") + 1

    def shows_failure(self, kind: Kind) -> bool:
        return kind in _FAILED and self.has(_FAILED[kind])

    def shows_success(self, kind: Kind) -> bool:
        return kind in _PASSED and self.has(_PASSED[kind])


@cache
def _compiled(pattern: str) -> Any:
    return _RE2.compile(f"(?m){pattern}".encode())

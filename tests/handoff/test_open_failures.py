"""A brief lists the failures that the session did not get past, and no others."""

import re

import pytest

from benchmarks.probes import sections_of
from tests.handoff.briefs import sections
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.recordings import lay_case

PYTEST = "FAILED tests/test_beds.py::test_width - assert 3 == 2\n1 failed, 8 passed in 0.31s"
TWO_FILES = "FAILED tests/test_a.py::test_one\nFAILED tests/test_b.py::test_two\n2 failed in 1.0s"
UNITTEST = "FAIL: test_width (tests.test_beds.Beds.test_width)\nRan 9 tests\n\nFAILED (failures=1)"
GO = "--- FAIL: TestWidth (0.00s)\nFAIL\nFAIL\texample.test/garden/beds\t0.2s\nFAIL"
JEST = "FAIL src/beds.test.ts\n  ● beds › have a width\n\nTests:       1 failed, 4 passed, 5 total"  # noqa: RUF001
CARGO = "test beds::width ... FAILED\n\ntest result: FAILED. 4 passed; 1 failed; 0 ignored"
TSC = "src/beds.ts(3,1): error TS2322: Type 'string' is not assignable to type 'number'."
RUFF = "beds.py:3:1: F401 `os` imported but unused\nFound 1 error."
MYPY = "beds.py:3: error: Missing return statement\nFound 1 error in 1 file (checked 4 files)"
REJECTED = " ! [rejected] main -> main (fetch first)\nerror: failed to push some refs to 'origin'"
CONFLICT = "CONFLICT (content): Merge conflict in beds.py"
CI = "lint\tpass\t3s\thttps://ci.example.test/1\ntest\tfail\t9s\thttps://ci.example.test/2"


def open_work(home, *commands, kind=ClaudeSession):
    """Each command is `(line, output, exit code)`."""
    session = kind(home).prompt("Go.")
    for line, output, exit_code in commands:
        session.command(line, output, exit_code=exit_code)
    return sections(session.reply().save())["Open work"]


def listed(home, *commands, **options):
    return re.findall(r"^Still failing: `(.*)` \(", open_work(home, *commands, **options), re.M)


def test_a_mistyped_look_up_and_a_check_that_passed_in_a_pipe_are_not_open(home):
    lay_case(home, "stale-still-failing")
    brief = home.run("handoff", "export", "aaaaaaaa", "--print").stdout
    assert "no failing command" in sections_of(brief)["Open work"]


@pytest.mark.parametrize(
    ("failed", "output", "later", "printed"),
    [
        ("pytest -x", PYTEST, "cd /home/dev/shop && CI=1 uv run pytest -q >log 2>&1", ""),
        ("pytest tests/test_beds.py", PYTEST, "python3 -m pytest | tail -1", "9 passed in 1s"),
        ("pytest", PYTEST, "pytest tests/test_beds.py", "2 passed"),
        ("pytest", PYTEST, "pytest tests/test_beds.py::test_width", "1 passed"),
        ("pytest", PYTEST, "pytest -k width", "1 passed"),
        ("pytest tests/test_beds.py", PYTEST, "make test", ""),
        ("pytest", PYTEST, "git commit -m Fix", "9 passed, 0 failed\n[main 1234567] Fix"),
        ("make check", PYTEST, "pytest", ""),
        ("ruff check . && pytest", RUFF, "ruff check", ""),
        ("ruff check beds.py", RUFF, "bash -lc 'just lint; git status'", "All checks passed!"),
        ("mypy beds.py", MYPY, "mypy --strict .", ""),
        ("python -m unittest discover", UNITTEST, "python -m unittest tests.test_beds", "OK"),
        ("go test ./beds -run TestWidth", GO, "env GOCACHE=/tmp/c go test -race ./...", ""),
        ("go test ./...", GO, "(cd beds && go test -count=1)", ""),
        ("go test ./...", GO, "go test ./beds -run 'TestDepth|TestWid.*'", ""),
        ("go test ./...", GO, "go test ./... 2>&1 | grep FAIL", ""),
        ("go build ./beds", "beds/a.go:3:1: undefined: x", "go test ./...", ""),
        ("mise run lint:go", "1 issues:\n* unused: 1", "mise run lint", ""),
        ("npm test", JEST, "npx jest src/beds.test.ts", ""),
        ("npx vitest run beds", JEST, "pnpm test", ""),
        ("cd apps/web && yarn test", JEST, "pnpm --filter @shop/web test", ""),
        ("npx tsc --noEmit | head", TSC, "bun run typecheck", ""),
        ("cargo test", CARGO, "cargo test width", ""),
        ("./gradlew :beds:test", "BUILD FAILED in 2s", "./gradlew build", ""),
        ("mvn test -Dtest=BedsTest", "BUILD FAILURE", "./mvnw -q verify", ""),
        ("dotnet test --filter Beds", "Failed!  - Failed: 1", "dotnet test", ""),
        ("rspec spec/beds_spec.rb:4", "1 example, 1 failure", "bundle exec rspec", ""),
        ("sh check.sh", "wrong width", "./check.sh 2>&1 | tail -3", "fine"),
        ("git commit -m A", "hooks/pre-commit: tidy: command not found", "git commit -nm A", ""),
        ("pnpm --filter web add left-pad", "ERR_PNPM_FETCH_404", "pnpm install", ""),
        ("git push", REJECTED, "git pull --rebase && git push -u origin main", ""),
        ("git rebase main", CONFLICT, "git add . && GIT_EDITOR=true git rebase --continue", ""),
        ("git merge main", CONFLICT, "git commit --no-edit", ""),
        ("git commit -m A", "husky - pre-commit script failed", "git -C . commit -m B", ""),
        ("gh pr edit 4 -b Beds", "GraphQL: no", "gh api repos/a/b/pulls/4 -X PATCH", ""),
        ("gh pr checks 4", CI, "gh run watch 7 --exit-status", ""),
    ],
)
def test_the_same_check_passing_in_another_spelling_closes_it(home, failed, output, later, printed):
    failure = (failed, output, 0 if "|" in failed else 1)
    assert listed(home, failure) == [failed]
    assert listed(home, failure, (later, printed, 0)) == []


@pytest.mark.parametrize(
    ("failed", "output", "later", "printed"),
    [
        ("pytest", PYTEST, "pytest tests/test_seeds.py", "2 passed"),
        ("pytest", PYTEST, "pytest tests/test_beds.py::test_depth", "1 passed"),
        ("pytest", PYTEST, "pytest -k 'not width'", "8 passed"),
        ("pytest", PYTEST, "pytest --deselect tests/test_beds.py::test_width", "8 passed"),
        ("pytest", PYTEST, "pytest --ignore=tests/test_beds.py", "8 passed"),
        ("pytest", PYTEST, "pytest --collect-only", "9 tests collected"),
        ("pytest", PYTEST, "pytest | grep seeds", ""),
        ("pytest", PYTEST, "pytest -v | head -2", "test_a PASSED\ntest_b PASSED"),
        ("pytest", PYTEST, "pytest > log; ls", "log"),
        ("pytest", PYTEST, "git stash && pytest; git stash pop", "9 passed in 1s"),
        ("pytest", PYTEST, "npm test", ""),
        ("pytest", PYTEST, "echo pytest && git commit -m 'pytest passes'", ""),
        ("pytest", PYTEST, "cat > run.sh <<'EOF'\npytest\nEOF", ""),
        ("pytest", PYTEST.replace("1 failed", "5 failed"), "pytest tests/test_beds.py", ""),
        ("pytest", TWO_FILES, "pytest tests/test_a.py", ""),
        ("ruff check . && pytest", f"All checks passed!\n{PYTEST}", "ruff check .", ""),
        ("npx tsc", TSC, "python -m plans validate plan.yaml", "VALID"),
        ("npx tsc", TSC, "npm run check:links", ""),
        ("make lint", MYPY, "ruff check", ""),
        ("make lint", RUFF, "make test", ""),
        ("go test ./...", GO, "go test .", ""),
        ("go test ./...", GO, "go test ./seeds/...", ""),
        ("go test ./...", GO, "go build ./... && go vet ./...", ""),
        ("go test -tags e2e ./...", GO, "go test ./...", ""),
        ("npm run test:e2e", "1 failed", "npm test", ""),
        ("cd apps/web && npm test", JEST, "cd /home/dev/shop/apps/api && npm test", ""),
        ("npx tsc", TSC, "npx tsc | grep -v beds.ts", ""),
        ("cargo test", CARGO, "cargo test depth", ""),
        ("git push", REJECTED, "git pull --rebase", ""),
        ("gh pr checks", CI, "gh pr checks | head", CI.replace("fail", "pending")),
    ],
)
def test_a_run_that_does_not_reach_the_failure_leaves_it_open(home, failed, output, later, printed):
    assert listed(home, (failed, output, 1), (later, printed, 0)) == [failed]


def test_narrower_runs_close_a_wide_failure_together(home):
    passes = [(f"pytest tests/test_{name}.py", "1 passed", 0) for name in "ab"]
    assert listed(home, ("pytest", TWO_FILES, 1), *passes) == []
    passes = [(f"go build ./{name}", "", 0) for name in "ab"]
    assert listed(home, ("go build ./a ./b", "missing go.sum entry", 1), *passes) == []


def test_a_failure_that_repeats_in_other_spellings_is_listed_once(home):
    runs = [(line, PYTEST, 1) for line in ("pytest -q", "pytest tests/test_beds.py", "pytest -x")]
    assert listed(home, *runs) == ["pytest -x"]


@pytest.mark.parametrize("kind", [ClaudeSession, CodexSession])
@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("pytest 2>&1 | tail -3", PYTEST),
        ("python -m unittest || true", UNITTEST),
        ("go test ./...; echo done", f"{GO}\ndone"),
        ("npm test 2>&1 | tail", JEST),
        ("bun test | tail -3", " 7 pass\n \x1b[31m2 fail\x1b[0m\nRan 9 tests"),
        ("cargo test | tail", CARGO),
        ("cargo clippy 2>&1 | tail", "error: could not compile `beds`"),
        ("npx eslint . | tail", "✖ 2 problems (2 errors, 0 warnings)"),
        ("pyright | tail -1", "2 errors, 0 warnings, 0 informations"),
        ("make lint 2>&1 | tail -1", "make: *** [Makefile:4: lint] Error 1"),
        ("just lint | tail", "beds.py:3: unused import"),
        ("mvn test | tail", "[ERROR] Tests run: 4, Failures: 1, Errors: 0"),
        ('sh check.sh > log; echo "exit=$?"', "exit=1"),
        ("git push 2>&1 | tail -2", REJECTED),
        ("garden sow 2>&1 | tail -2", "Sowing\nAPI error: the bed is full"),
    ],
)
def test_a_failure_behind_exit_code_0_is_found_in_the_output(home, kind, line, output):
    wanted = f"Still failing: `{line}` (exit 0, but its output shows a failure)"
    assert wanted in open_work(home, (line, output, 0), kind=kind)


def test_the_verdict_of_a_check_is_taken_from_its_log_when_that_is_printed(home):
    started = ("pytest > run.log 2>&1 &", "", 0)
    assert "test_width" in open_work(home, started, ("tail run.log", PYTEST, 0))
    assert listed(home, ("pytest", PYTEST, 1), started, ("tail run.log", "9 passed", 0)) == []


@pytest.mark.parametrize(
    "command",
    [
        ("ls missing", "ls: missing: No such file or directory", 2),
        ("cd src && rg width | head", "", 1),
        ("git show abc:beds.py", "fatal: invalid object name 'abc'.", 128),
        ("which ruff", "", 1),
        ("garden search frost", "error: no index", 1),
        ("npx tsc beds.ts", "node_modules/a/a.d.ts(1,1): error TS2304: Cannot find name", 2),
        ("python3 -c 'import yaml'", "ModuleNotFoundError: No module named 'yaml'", 1),
        ("python3 - <<'EOF'\nprint(x)\nEOF", "NameError: name 'x' is not defined", 1),
        ("curl -f localhost:8000", "curl: (7) Failed to connect", 7),
        ("cat old.log", PYTEST, 0),
        ("grep -r FAIL logs | tail", GO, 0),
        ("pytest | tail", "test_failed_login PASSED\n9 passed, 0 failed in 1s", 0),
        ("pytest | grep FAILED", "", 1),
        ("pytest && cat missing", "9 passed\ncat: missing: No such file or directory", 1),
        ("cd missing && pytest", "bash: cd: missing: No such file or directory", 1),
        ("ruff check", "bash: ruff: command not found", 127),
        ("npm run lnit", 'npm error Missing script: "lnit"', 1),
        ("pytest", "^C", 130),
        ("go vet ./...", "open /cache/a: operation not permitted", 1),
        ("git commit -m A", "nothing to commit, working tree clean", 1),
        ("gh pr checks", CI.replace("fail", "pending"), 8),
        ("git stash && pytest | tail; git stash pop", PYTEST, 0),
    ],
    ids=lambda command: command[0],
)
def test_look_ups_probes_and_commands_that_never_finished_are_not_open_work(home, command):
    assert "no failing command" in open_work(home, command)


def test_a_refused_command_neither_opens_nor_closes_a_failure(home):
    session = ClaudeSession(home).prompt("Go.").command("pytest", PYTEST, exit_code=1)
    for line in ("pytest -q", "git push"):
        refusal = "The user doesn't want to proceed with this tool use."
        session.tool("Bash", {"command": line}, refusal, failed=True)
    assert re.findall("Still failing: `(.*)`", sections(session.save())["Open work"]) == ["pytest"]


def test_an_old_failure_that_was_never_rerun_is_a_line_with_its_age(home):
    session = ClaudeSession(home).prompt("Go.").command("pytest", PYTEST, exit_code=1)
    for number in range(45):
        session.command("ls") if number % 15 else session.prompt("Next.").command("ls")
    assert sections(session.save())["Open work"].strip() == (
        "Failed 45 commands and 3 requests ago, and not rerun: `pytest`"
    )


def test_a_failure_in_ci_becomes_a_note_once_something_is_pushed(home):
    text = open_work(home, ("gh pr checks", CI, 1), ("git push", "", 0))
    assert text.strip() == "Failed 1 command and 0 requests ago, and not rerun: `gh pr checks`"


def test_a_command_that_checks_nothing_is_open_only_until_the_work_moves_on(home):
    failure = ("./deploy.sh staging", "error: no route to host", 1)
    assert listed(home, failure, ("ls", "", 0)) == [failure[0]]
    later = [("ls", "", 0)] * 6
    assert open_work(home, failure, *later).strip().startswith("Failed 6 commands and 0 requests")
    assert "no failing command" in open_work(home, ("garden sow", "error: frost", 1), *later)


def test_a_conflict_outlasts_a_pull_that_changed_nothing(home):
    later = [("git status", "", 0)] * 5
    assert listed(home, ("git pull", CONFLICT, 1), *later) == ["git pull"]
    assert listed(home, ("git pull", "fatal: Not possible to fast-forward", 128), *later) == []


def test_a_commit_that_a_silent_hook_stopped_is_open(home):
    line = "git commit -am Beds && git status"
    assert listed(home, (line, "", 1)) == [line]


@pytest.mark.parametrize("piece", ["(", "$(", "'", '"', "a|", "<<A\n", "sh -c ", "env ", "make a;"])
def test_a_huge_or_broken_command_line_does_not_stop_a_brief(home, piece):
    commands = [(piece * 20_000, piece * 20_000, 1), ("pytest", PYTEST, 1)]
    assert listed(home, *commands)[-1] == "pytest"


def test_checks_that_passed_before_the_recent_commands_are_named_with_their_age(home):
    session = ClaudeSession(home).prompt("Go.").command("pytest -q", "9 passed in 0.3s")
    session.command("ruff check .", "All checks passed!").command("ruff check .", RUFF, exit_code=1)
    session.edit("beds.py")
    for number in range(12):
        session.command(f"ls bed{number}", "")
    recent = sections(session.reply().save())["Recent commands"]
    assert re.findall("^Passed.*", recent, re.M) == [
        "Passed 14 commands and 1 edit ago: `pytest -q`"
    ]

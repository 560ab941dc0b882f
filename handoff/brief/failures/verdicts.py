"""Decides how each check in a command line ended, from the exit code and the output."""

from collections.abc import Sequence
from typing import Literal

from ....core.model.event import Event
from . import outputs
from .checks import Check, located
from .outputs import Output
from .programs import CODE_CHECKS, Kind
from .runs import Run

Verdict = Literal["passed", "quiet", "failed", "unknown"]
"""How a check ended. It is `quiet` if it printed no verdict, and nothing that shows a failure."""

# A shell gives these codes to a program that it could not start, or that a signal stopped.
_NOT_FINISHED = (126, 127, 129, 130, 137, 141, 143)
_KINDS_IN_A_TASK: dict[Kind, tuple[Kind, ...]] = {
    "all": ("test", "types", "lint", "format", "build"),
    "lint": ("lint", "types", "format"),
    "format": ("format", "lint"),
    "build": ("build", "types"),
    "test": ("test", "types"),
    "types": ("types",),
}


def failing_kinds(check: Check, output: Output) -> list[Kind]:
    """Return the kinds of failure in the output that this check could have printed."""
    kinds = _KINDS_IN_A_TASK.get(check.kind, ()) if check.is_task else (check.kind,)
    return [kind for kind in kinds if output.shows_failure(kind)]


def verdicts(runs: Sequence[Run], event: Event, output: Output) -> list[Verdict]:
    """Return the verdict of each run."""
    code = event.exit_code
    if code == 0 and all(run.sets_exit_code for run in runs):
        return ["passed"] * len(runs)
    if code in _NOT_FINISHED or (code or 0) < 0 or (event.failed and output.has(outputs.STOPPED)):
        return ["unknown"] * len(runs)
    suspects = [run for run in runs if not (code == 0 and run.sets_exit_code)]
    failed = _named_by_output(suspects, output)
    if event.failed and not failed:
        failed = _blamed_for_exit_code(runs, output)
    # The exit code shows that the runs before this one passed, and that those after it never began.
    stop = next((at for at, run in enumerate(runs) if run in failed and run.sets_exit_code), None)

    def verdict(at: int, run: Run) -> Verdict:
        if run.is_baseline or (stop is not None and at > stop):
            return "unknown"
        if run in failed:
            return "unknown" if _never_ran(run.check, output) else "failed"
        if run not in suspects or (stop is not None and run.sets_exit_code):
            return "passed"
        return _verdict_without_exit_code(run, event, output)

    return [verdict(at, run) for at, run in enumerate(runs)]


def passed_in_hooks(check: Check, output: Output, folder: str) -> list[Check]:
    """Return the checks that git's hooks are seen to have passed, for a commit or a push."""
    if check.kind not in ("commit", "push") or not output.has(outputs.NONE_FAILED):
        return []
    kinds: tuple[Kind, ...] = ("test", "lint")
    return [
        Check(kind, kind, None, True, located("", folder))
        for kind in kinds
        if output.shows_success(kind) and not output.shows_failure(kind)
    ]


def verdict_in_log(check: Check, output: Output) -> Verdict:
    """Return the verdict of a check whose log has now been printed."""
    if failing_kinds(check, output) or (check.is_task and output.has(outputs.TASK_FAILED)):
        return "failed"
    return "passed" if _shows_success(check, output) else "unknown"


def _never_ran(check: Check, output: Output) -> bool:
    """Return whether a command could not start its check. A real failure may use the same words."""
    if check.ignores_settings:
        return output.has(outputs.IGNORED_SETTINGS)
    if check.kind in ("commit", "push") and output.has(outputs.HOOK):
        return False
    findings = (outputs.FAILED_TESTS, outputs.DIAGNOSED_FILES, outputs.SOME_FAILED)
    return output.has(outputs.NOT_RUN) and not any(map(output.has, findings))


def _named_by_output(runs: Sequence[Run], output: Output) -> list[Run]:
    """Return the runs that the output shows to have failed."""
    named = [run for run in runs if failing_kinds(run.check, output)]
    # A later commit or push that worked is a retry within the same line.
    named = [
        run
        for run in named
        if run.check.kind not in ("commit", "push") or not output.shows_success(run.check.kind)
    ]
    if named:
        return named
    unproven = [run for run in runs if not _shows_success(run.check, output)]
    code_checks = [run for run in unproven if run.check.kind in CODE_CHECKS]
    if code_checks and output.has(outputs.DIAGNOSTIC):
        return code_checks[:1]
    tasks = [run for run in runs if run.check.is_task]
    if tasks and output.has(outputs.TASK_FAILED):
        return [run for run in tasks if run in unproven][-1:] or tasks[-1:]
    if code_checks and (output.has(outputs.STATED_FAILURE) or output.has(outputs.CRASHED)):
        return code_checks[-1:]
    final = [run for run in runs[-1:] if run.ends_output and run in unproven]
    if final and output.has(outputs.ENDS_WITH_ERROR):
        return final
    is_linter = final and final[0].check.kind in ("lint", "types", "all")
    has_finding = is_linter and output.has(outputs.ENDS_WITH_FINDING)
    return final if has_finding and not output.has(outputs.WARNING) else []


def _blamed_for_exit_code(runs: Sequence[Run], output: Output) -> list[Run]:
    """Return the run that most likely made the line fail, or none if a look-up did."""
    suspects = [run for run in runs if run.sets_exit_code]
    if not suspects:
        return []
    last = suspects[-1]
    if last.check.kind == "ci" and output.has(outputs.PENDING):
        return []
    # `grep` and `test` fail without a word, and other look-ups begin their errors with their name.
    is_silent = output.is_empty and last.check.kind not in ("commit", "push")
    if not last.is_last and (is_silent or _shows_success(last.check, output)):
        return []
    if output.has(outputs.LOOK_UP_FAILED) and not last.is_alone:
        return []
    if last.check.kind in ("commit", "pull request") and output.shows_success(last.check.kind):
        return []
    return [run for run in suspects if not _shows_success(run.check, output)][-1:] or [last]


def _shows_success(check: Check, output: Output) -> bool:
    kinds = _KINDS_IN_A_TASK["all"] if check.kind == "all" else (check.kind,)
    return any(output.shows_success(kind) for kind in kinds)


def _verdict_without_exit_code(run: Run, event: Event, output: Output) -> Verdict:
    """Judge a run that the output does not show to have failed, and whose exit code is hidden."""
    kind, pipe = run.check.kind, run.pipe
    # Claude Code records no exit code when `grep` finds nothing.
    found_nothing = bool(pipe.greps) and event.output is not None and output.is_empty
    has_ended = event.exit_code is not None or event.failed or found_nothing
    if kind == "ci":
        has_passed = output.shows_success(kind) and not output.has(outputs.PENDING)
        return "passed" if has_passed else "unknown"
    if (
        pipe.first_lines
        and not output.is_empty
        and output.line_count() > 0.7 * pipe.first_lines
        and not pipe.greps
    ):
        # The verdict comes last, so it may be cut off. Runtimes trim some lines, hence the margin.
        return "passed" if output.has(outputs.NONE_FAILED) else "unknown"
    if output.has(outputs.STATED_SUCCESS) or (
        _shows_success(run.check, output) and (has_ended or kind != "all")
    ):
        return "passed"
    if not has_ended or (event.failed and run.sets_exit_code) or output.has(outputs.NOT_RUN):
        return "unknown"
    is_unread = pipe.log and not pipe.length and (event.command or "").count(pipe.log) == 1
    if kind == "test" and pipe.greps and not (output.is_empty or pipe.greps[0].is_inverted):
        return "unknown"
    if pipe.is_summary or is_unread:
        return "unknown"
    return "quiet"

"""Says how a command or a tool call ended, from all the events that report on it.

An outcome is a short verdict, such as `failed with exit code 1`. If the call printed something that
explains it, a colon and that text follow.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..regex import lazy_regex
from . import event as ev

DENIED = "approval.denied"
RESULTS = (ev.COMMAND, ev.FAILED, DENIED, ev.MCP, ev.COMPLETED, ev.READ, ev.MODIFIED)
"""The actions that tell how a call ended."""

UNKNOWN = "not known yet"
INTERRUPTED = "interrupted"

_QUOTED_CHARACTERS = 300
_LONGEST_ERROR = 150
_BY_USER = lazy_regex(
    r"user (?:doesn't want|rejected|denied)|(?:rejected|denied) by (?:the )?user", re.IGNORECASE
)
_BY_RULE = lazy_regex(
    r"Permission (?:to|for this) |requested permissions? to|requires approval|approval policy"
    r"|specified a rule which prevents|(?:[Bb]locked|denied|stopped) by (?:\w+ )?(?:hook|policy)"
    r"|PreToolUse|This action was rejected|` rejected: |^(?:exec command |patch )?rejected"
)
_STOPPED = lazy_regex(
    r"^(?:\[Request interrupted by user|\[Tool call (?:interrupted|stopped)|Interrupted\b"
    r"|aborted(?: by user|$)|(?:Error: )?Command was (?:interrupted|aborted)"
    r"|Tool execution (?:aborted|interrupted))",
    re.MULTILINE,
)
_ERROR_LINE = lazy_regex(r"^(?:error:|fatal:| ?! \[(?:remote )?rejected\]).*", re.MULTILINE)
# After a pipe, `;`, `||`, `&`, a new line or `$(...)`, the exit code is only the last command's.
_HIDES_A_FAILURE = lazy_regex(r"[|;`\n]|\$\(|(?<![&>])&(?![&>])")
_COLOUR = lazy_regex(r"\x1b\[[0-9;]*[A-Za-z]")


class Result(NamedTuple):
    """One channel's report of how a call ended."""

    action: str
    failed: bool
    exit_code: int | None
    head: str
    """The start of the output, or the reason for a denial."""
    tail: str
    """The end of the output."""


def outcome_of(command: str | None, results: Sequence[Result]) -> str:
    """Return the outcome of a call. `results` come from the best channel first."""
    # A channel that has the exit code knows more than one that only saw the command start.
    best = min(results, key=lambda each: (each.exit_code is None, RESULTS.index(each.action)))
    if best.action == ev.COMMAND:
        return _of_command(command, best)
    if best.action not in (ev.FAILED, DENIED):
        return "failed" if best.failed else "succeeded"
    denials = [each.head for each in results if each.action == DENIED]
    if _BY_USER.search(best.head) or any(why.startswith(("user", "reject")) for why in denials):
        return "rejected by the user"
    if denials or _BY_RULE.search(best.head):
        verdict = "denied permission"
    elif _STOPPED.match(best.head):
        return INTERRUPTED
    else:
        # A command that ran and failed is `command.executed`, so this one never started.
        verdict = "not run" if command else "failed"
    return _quoting(verdict, _plain(best.head)[:_QUOTED_CHARACTERS])


def verdict_of(outcome: str | None) -> str:
    """Return an outcome without the output that it quotes."""
    return (outcome or "").partition(": ")[0]


def output_affects_verdict(command: str | None, result: Result) -> bool:
    """Return whether the verdict can depend on this result's `head` and `tail`."""
    if result.action == ev.COMMAND:
        return result.exit_code != 0 or not _exit_code_tells_all(command)
    return result.action in (ev.FAILED, DENIED)


def _exit_code_tells_all(command: str | None) -> bool:
    return bool(command and not _HIDES_A_FAILURE.search(command.strip()))


def _of_command(command: str | None, result: Result) -> str:
    code, error = result.exit_code, _ERROR_LINE.search(_COLOUR.sub("", result.tail))
    if code != 0 and _STOPPED.search(result.head):
        return INTERRUPTED
    if code is None:
        verdict = "failed" if result.failed else "ran, exit code not known"
    elif code:
        verdict = f"failed with exit code {code}"
    elif _exit_code_tells_all(command):
        verdict = "succeeded"
    elif error:
        verdict = "printed an error, exited with 0"
    else:
        verdict = "exited with 0"
    end = _plain(result.tail)
    if len(end) > _QUOTED_CHARACTERS:
        end = f"…{end[-_QUOTED_CHARACTERS:]}"
    # Git follows a rejection with several lines of hints, which would push it out of the quote.
    if error and (line := _plain(error[0])[:_LONGEST_ERROR]) not in end:
        end = f"{line} {end}"
    return _quoting(verdict, end)


def _plain(output: str) -> str:
    return " ".join(_COLOUR.sub("", output).split())


def _quoting(verdict: str, output: str) -> str:
    return f"{verdict}: {output}" if output else verdict

"""Finds the commits and the pull requests that a session made, from its calls and their results."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core.model import event as ev
from ...core.model.event import Event
from ...core.regex import lazy_regex

_HEREDOC = lazy_regex(r"<<-?\s*['\"]?(\w++).{0,500}?\n(.*?)(?:\n[ \t]*\1\b|\Z)", re.DOTALL)
_QUOTED = r"\"(?:[^\"\\]|\\.)*+\"?|'[^']*'"
# A program starts a command, perhaps after variables and one wrapper such as `env` or `rtk`.
_START = r"(?:^|[;&|(\n])[ \t]*(?:\w+=\S{0,300}+ +)*+(?:(?!echo )[\w-]+ +)?"
_GIT = rf"{_START}git(?: +-[Cc] +\S+| +--[\w=-]+)*+ +"
_COMMITS = lazy_regex(rf"{_GIT}(commit|cherry-pick|revert|merge)(?![\w-])([^;&|\n]*)")
_OPENS_A_PULL_REQUEST = lazy_regex(rf"{_START}(?:gh pr|glab mr) create\b")
_MESSAGE = lazy_regex(rf" (?:-[a-z]*m|--message)[ =]?({_QUOTED}|\S+)| (?:-F|--file)[ =]-")
_TITLE = lazy_regex(rf" (?:--title|-t)[ =]({_QUOTED}|\S+)")
_TITLE_ARGUMENT = lazy_regex(r'"title":("(?:[^"\\]|\\.)*+")')
_ANNOUNCED = lazy_regex(r"^\[[^\]\n]{1,300} ([0-9a-f]{7,40})\] (.*)", re.MULTILINE)
_NOT_COMMITTED = lazy_regex(
    r"nothing (?:added )?to commit|no changes added|^(?:fatal|error|FAILED):|hook.*failed"
    r"|script failed",
    re.MULTILINE,
)
_THROWAWAY_REPOSITORY = lazy_regex(r"(?=.*\bgit init\b).*(?:mktemp|/tmp/)", re.DOTALL)
_ADDRESS = lazy_regex(r"https?://[\w./-]{1,300}/(?:pull|merge_requests)/\d+")
_LATER_COMMANDS = 5


class Commit(NamedTuple):
    hash: str | None
    """It is None if the command gave no sign of failure, but git never printed the commit."""
    subject: str


class PullRequest(NamedTuple):
    address: str | None
    title: str


def commits_of(commands: Sequence[Event]) -> list[Commit]:
    """Return the commits in order. An amended commit replaces the one with the same subject."""
    commits: list[Commit] = []
    for at, event in enumerate(commands):
        command = event.command or ""
        if "git" not in command or _THROWAWAY_REPOSITORY.match(command):
            continue
        runs = list(_COMMITS.finditer(_without_text(command)))
        amends = any("--amend" in run[2] for run in runs)
        for commit in _made_by(runs, commands[at : at + _LATER_COMMANDS + 1]) if runs else ():
            commits = [
                old
                for old in commits
                if old.subject != commit.subject or (old.hash and not amends and old != commit)
            ]
            commits.append(commit)
    return commits


def pull_requests_of(events: Sequence[Event]) -> list[PullRequest]:
    """Return the pull requests that were opened with `gh`, `glab` or an MCP tool."""
    found: list[PullRequest] = []
    for event in events:
        command, output = event.command or "", event.output or ""
        if event.action == ev.MCP and (event.mcp_tool or "").endswith("create_pull_request"):
            if not event.failed:
                address, title = _ADDRESS.search(output), event.tool_input or ""
                found.append(PullRequest(address and address[0], _value(_TITLE_ARGUMENT, title)))
        elif event.action == ev.COMMAND and " create" in command and "already exists" not in output:
            runs = list(_OPENS_A_PULL_REQUEST.finditer(_without_text(command)))
            addresses = dict.fromkeys(_ADDRESS.findall(output))
            found += [
                PullRequest(address, _value(_TITLE, command[run.end() :]))
                for run, address in zip(runs, addresses, strict=False)
            ]
    return found


def _made_by(runs: Sequence[re.Match[str]], commands: Sequence[Event]) -> Iterator[Commit]:
    """Yield the commits of the first command. A quiet commit may show in a later one's log."""
    event = commands[0]
    command, output = event.command or "", event.output or ""
    if announced := _ANNOUNCED.findall(output):
        yield from (Commit(hash_, subject.strip()) for hash_, subject in announced)
        return
    has_failed = event.failed or bool(_NOT_COMMITTED.search(output))
    outputs = [output] if has_failed else [each.output or "" for each in commands]
    for run in runs:
        if run[1] == "commit" and "--dry-run" not in run[2]:
            subject = _subject(command, run)
            if subject and (hash_ := _logged_hash(subject, outputs)):
                yield Commit(hash_, subject)
            elif not has_failed and (subject or "--amend" not in run[2]):
                yield Commit(None, subject)


def _subject(command: str, run: re.Match[str]) -> str:
    """Return the first line of the message that a `git commit` was given, if the command has it."""
    option = _MESSAGE.search(command, run.start(2))
    if not option or option.start() >= run.end(2):
        return ""
    if not option[1] or "<<" in option[1][:12]:
        document = _HEREDOC.search(command, option.start())
        return document[2].strip().partition("\n")[0] if document else ""
    return _unquoted(option[1]).strip().partition("\n")[0]


def _logged_hash(subject: str, outputs: Sequence[str]) -> str | None:
    lines = (line for output in outputs if subject in output for line in output.split("\n"))
    logged = (re.match(r"\W*([0-9a-f]{7,40}) ", line) for line in lines if subject in line)
    return next((found[1] for found in logged if found), None)


def _without_text(command: str) -> str:
    """Fill here-documents and quoted strings with underscores, so that positions stay the same."""
    command = _HEREDOC.sub(lambda d: d[0][: d.start(2) - d.start()].ljust(len(d[0]), "_"), command)
    return re.sub(_QUOTED, lambda quoted: "_" * len(quoted[0]), command, flags=re.DOTALL)


def _value(option: re.Pattern[str], text: str) -> str:
    found = option.search(text)
    return _unquoted(found[1]) if found else ""


def _unquoted(word: str) -> str:
    return re.sub(r"\\([\"`$\\])", r"\1", word[1:-1]) if word[0] in "\"'" else word

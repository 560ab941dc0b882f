"""Finds the checks in a command line, and whether each one's exit code and output are seen."""

from typing import NamedTuple

from .checks import Check, checks_in, located, unwrapped
from .pipes import Pipe, pipe_after
from .programs import LOOK_UPS
from .shell import split

_SEPARATORS = (";", "&", "||")
# Most commands are look-ups, and these need no closer reading.
_PLAIN_LOOK_UPS = LOOK_UPS - {"cd", "pushd", "git", "gh", "glab"}


class Run(NamedTuple):
    """A check, and its place in a command line."""

    check: Check
    sets_exit_code: bool
    """True if the whole line would fail with it."""
    is_last: bool
    ends_output: bool
    """True if only a pipe that does not search its output follows it."""
    is_alone: bool
    pipe: Pipe
    is_baseline: bool
    """True if it ran with the session's changes stashed."""


class CommandLine(NamedTuple):
    runs: list[Run]
    looks_at: list[str]
    """The arguments of the parts that check nothing."""


def command_line(command: str, folder: str) -> CommandLine:
    """Find the checks in a command line that ran in this folder."""
    parts = split(command)
    line = CommandLine([], [])
    folders = {0: located("", folder)}
    chain, is_stashed = 0, False
    chains = sum(part.then in _SEPARATORS for part in parts[:-1])
    for at, part in enumerate(parts):
        chain += at > 0 and parts[at - 1].then in _SEPARATORS
        if part.words[0] in _PLAIN_LOOK_UPS:
            line.looks_at.extend(part.words[1:])
            continue
        folders = {depth: path for depth, path in folders.items() if depth <= part.depth}
        here, words = folders[max(folders)], unwrapped(part.words)
        if words[:1] in (["cd"], ["pushd"]) and words[1:]:
            folders[part.depth] = _changed_folder(here, words[1])
        elif words[:2] == ["git", "stash"]:
            is_stashed = not {"pop", "apply", "list"}.intersection(words) and "stash pop" in command
        checks = checks_in(words, here)
        if not checks:
            line.looks_at.extend(words[1:])
        else:
            pipe = pipe_after(parts, at)
            is_piped = pipe.length and "pipefail" not in command
            sets_exit_code = chain == chains and not is_piped and part.then != "&"
            is_last, is_alone = at == len(parts) - 1, len(parts) == 1
            ends_output = at + pipe.length == len(parts) - 1 and not pipe.greps
            place = (sets_exit_code, is_last, ends_output, is_alone, pipe, is_stashed)
            line.runs.extend(Run(check, *place) for check in checks)
    return line


def _changed_folder(folder: str, target: str) -> str:
    # Claude Code records the folder that a command ended in, so the `cd` may be in it already.
    is_there = folder.endswith("/" + target.removeprefix("./").rstrip("/"))
    return folder if is_there or "$" in target.removeprefix("$HOME") else located(folder, target)

"""Writes, starts and removes systemd user units."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from . import owned_files
from .command import Command
from .system import SystemProgram

_systemctl = SystemProgram(
    "systemctl",
    "Check that `systemctl --user status` works in this login, or choose another scheduler.",
    leading=("--user",),
)

# systemd refuses these characters in a program's path, or expands them, but not in an argument.
_AWKWARD_IN_PROGRAM = r"""["'\\$]"""
_THROUGH_SHELL = ["/bin/sh", "-c", 'exec "$0" "$@"']


def is_available() -> bool:
    return _systemctl.succeeds("show-environment")


def is_active(unit: Path) -> bool:
    return _systemctl.succeeds("is-active", "--quiet", unit.name)


def unit_path(name: str) -> Path:
    moved = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return (moved if moved.is_absolute() else Path.home() / ".config") / "systemd" / "user" / name


def unit_text(**sections: Iterable[str]) -> str:
    blocks = ("\n".join([f"[{name}]", *lines, ""]) for name, lines in sections.items())
    return f"# {owned_files.MARK}\n" + "\n".join(blocks)


def command_lines(command: Command) -> list[str]:
    """Return the lines of a `[Service]` section that run `command`."""
    words = [command.program, *command.arguments]
    if re.search(_AWKWARD_IN_PROGRAM, command.program):
        words = _THROUGH_SHELL + words
    # `$` is special only in ExecStart, and `%` is special in Environment too.
    return [
        *(f"Environment={_quoted(f'{k}={v}')}" for k, v in command.environment.items()),
        "ExecStart=" + " ".join(_quoted(word.replace("$", "$$")) for word in words),
    ]


def settings(unit: Path, key: str) -> list[str]:
    """Return the words of every `key=` line in the unit, unquoted."""
    try:
        lines = re.findall(rf"^{key}=(.*)$", unit.read_text(encoding="utf-8"), re.MULTILINE)
        return [word.replace("%%", "%") for line in lines for word in shlex.split(line)]
    except ValueError as error:
        raise owned_files.edited_error(unit) from error


def read_command(service: Path) -> Command:
    """Return the command that `command_lines` wrote into the unit."""
    words = [word.replace("$$", "$") for word in settings(service, "ExecStart")]
    if words[: len(_THROUGH_SHELL)] == _THROUGH_SHELL:
        del words[: len(_THROUGH_SHELL)]
    if not words:
        raise owned_files.edited_error(service)
    pairs = (word.partition("=") for word in settings(service, "Environment"))
    return Command(words[0], tuple(words[1:]), {name: value for name, _, value in pairs})


def install(units: Mapping[Path, str], start: Path) -> bool:
    """Write `units`, then enable and start one of them. Return False if nothing had to change."""
    enabled = _systemctl.succeeds("is-enabled", "--quiet", start.name)
    if owned_files.are_written(units) and enabled and is_active(start):
        return False
    with owned_files.written(units):
        _systemctl.run("daemon-reload")
        _systemctl.run("restart", start.name)
        _systemctl.run("enable", start.name)
    return True


def uninstall(units: Iterable[Path], started: Path) -> None:
    if owned_files.is_ours(started):
        _systemctl.run("disable", "--now", started.name)
    for unit in filter(owned_files.is_ours, units):
        unit.unlink()
    _systemctl.run("daemon-reload")


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w/.=-]+", word, re.ASCII):
        return word
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"'

"""Chooses the arguments that let Beacon tell which session runs in one of its terminals."""

import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from ...runtimes.base.spec import Launcher

_VERSION = re.compile(r"(\d+)\.(\d+)\.(\d+)")
_SUBCOMMAND = re.compile("[a-z][a-z-]*")


class _Package(msgspec.Struct):
    version: str


def identifying_arguments(
    launcher: Launcher, executable: str, arguments: Sequence[str]
) -> tuple[list[str], str | None]:
    """Return what to put before the arguments, and the id that this gives the session, if any."""
    wanted = launcher.identifying
    if not wanted or _flags_in(arguments) & set(wanted.unless.split()):
        return [], None
    if wanted.since and _installed_version(executable) < _numbers(wanted.since):
        return [], None
    if "{id}" not in wanted.arguments:
        return wanted.arguments.split(), None
    # A subcommand starts no session, or one that exists already.
    own = [argument for argument in arguments if argument not in launcher.safe.split()]
    if own and _SUBCOMMAND.fullmatch(own[0]):
        return [], None
    session_id = str(uuid.uuid4())
    return wanted.arguments.format(id=session_id).split(), session_id


def _flags_in(arguments: Sequence[str]) -> set[str]:
    """Return the arguments without their `=value`, and each flag of a group such as `-pc`."""
    groups = (each[1:] for each in arguments if re.match("-[^-]", each))
    short = {f"-{letter}" for group in groups for letter in group}
    return short | {argument.partition("=")[0] for argument in arguments}


def _installed_version(executable: str) -> tuple[int, ...]:
    """Return the version in the program's npm package or its folder's name, or an empty tuple.

    Running the program to ask would delay every launch, by seconds for some.
    """
    for folder in Path(executable).resolve().parents[:2]:
        with suppress(OSError, ValueError):
            manifest = (folder / "package.json").read_bytes()
            return _numbers(msgspec.json.decode(manifest, type=_Package).version)
        if version := _numbers(folder.name):
            return version
    return ()


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, found.groups())) if (found := _VERSION.match(version)) else ()

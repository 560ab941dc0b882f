"""Finds and reads rule files, from one file, a folder or a tarball."""

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..core import log
from ..core.errors import BeaconError, reason
from ..core.fs.textfile import decode_text

MAX_RULE_SIZE = 256 * 1024
MAX_FILES = 2000
MAX_TARBALL_SIZE = 64 * 1024 * 1024
"""The most bytes that a tarball may hold once it is unpacked."""

_RULE_ENDINGS = (".rule.yaml", ".rule.yml")
_TARBALL_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_LOOKS_LIKE_A_RULE = re.compile(r"^(?:match|correlation|threshold):", re.MULTILINE)


class RuleFile(NamedTuple):
    """A rule file's path, with its content or the error that reading it gave."""

    origin: str
    content: bytes | OSError

    def text(self) -> str:
        if isinstance(self.content, OSError):
            raise BeaconError(f"cannot read {self.origin}: {reason(self.content)}.")
        return decode_text(self.origin, self.content, MAX_RULE_SIZE)


def rule_files(path: Path) -> list[RuleFile]:
    """Return the rule files at a path that the user gave. It is an error if there are none."""
    if not os.path.exists(path):
        raise BeaconError(f"{path} does not exist. Give a rule file, a folder or a tarball.")
    if path.is_dir():
        found = files_in_folder(path)
    elif path.name.lower().endswith(_TARBALL_ENDINGS):
        found = list(filter(_is_rule, _members(path)))
    else:
        found = [_read(str(path))]
    if not found:
        raise BeaconError(f"{path} holds no rule. Rule files are named NAME.rule.yaml.")
    return found


def files_in_folder(folder: Path) -> list[RuleFile]:
    paths: list[str] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths += [os.path.join(parent, name) for name in names if _is_yaml(name)]
    return list(filter(_is_rule, map(_read, sorted(paths))))


def _is_yaml(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml")) and not os.path.basename(name).startswith(".")


def _is_rule(file: RuleFile) -> bool:
    """Return whether the file is a rule, by its name or its content.

    Packs keep other YAML beside their rules, and people forget the `.rule` in a name.
    """
    try:
        has_rule_name = file.origin.lower().endswith(_RULE_ENDINGS)
        if has_rule_name or _LOOKS_LIKE_A_RULE.search(file.text()):
            return True
        log.debug("skipped %s: it is not a rule", file.origin)
    except BeaconError:
        log.debug("skipped %s: it is not named as a rule, and cannot be read", file.origin)
    return False


def _read(path: str) -> RuleFile:
    log.debug("reading %s", path)
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return RuleFile(path, file.read(MAX_RULE_SIZE + 1) or b"")
    except OSError as error:
        return RuleFile(path, error)


def _members(path: Path) -> Iterator[RuleFile]:
    """Yield a tarball's YAML files. Nothing is extracted, so no name or link in it can escape."""
    import lzma
    import tarfile
    import zlib

    too_large = BeaconError(
        f"{path} is past the limits of {MAX_FILES:,} entries and "
        f"{MAX_TARBALL_SIZE >> 20} MiB unpacked. Unpack it, and add the folder."
    )
    try:
        if len(content := _unpacked(path, MAX_TARBALL_SIZE + 1)) > MAX_TARBALL_SIZE:
            raise too_large
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
            for number, member in enumerate(archive, 1):
                if number > MAX_FILES or member.offset_data + member.size > MAX_TARBALL_SIZE:
                    raise too_large
                if (
                    member.isfile()
                    and _is_yaml(member.name)
                    and (file := archive.extractfile(member))
                ):
                    yield RuleFile(f"{path}/{member.name}", file.read(MAX_RULE_SIZE + 1))
    except (tarfile.TarError, OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise BeaconError(
            f"cannot read the tarball {path}: {reason(error)}. Fetch it again."
        ) from None


def _unpacked(path: Path, limit: int) -> bytes:
    """Decompress at most `limit` bytes of the file.

    `tarfile` would unpack a whole block, or a header of any size, before its size could be checked.
    """
    import bz2
    import gzip
    import lzma

    unpackers = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
    with io.BufferedReader(io.FileIO(path)) as file:
        for magic, unpacker in unpackers.items():
            if file.peek(len(magic)).startswith(magic):
                with unpacker(file) as unpacked:
                    return unpacked.read(limit)
        return file.read(limit)

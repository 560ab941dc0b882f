"""Decides whether a session's directory is inside a folder that the user named.

There are two tests. `matching_folder` keeps things out, so when in doubt it says yes. `is_within`
also chooses what to delete, so it says yes to another spelling only if the disk agrees.
"""

import os
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from glob import glob
from unicodedata import normalize
from urllib.parse import unquote

_ON_A_DRIVE = re.compile(r"([A-Za-z]):(?:/(.*))?", re.DOTALL)
_IN_A_DISTRIBUTION = re.compile(r"//wsl(?:\$|\.localhost)/([^/]+)/?(.*)", re.DOTALL | re.IGNORECASE)


def is_wsl() -> bool:
    return "WSL_DISTRO_NAME" in os.environ or "microsoft" in os.uname().release.lower()


def from_windows(path: str) -> str:
    """Under WSL, translate a path as Windows writes it. Return any other path unchanged."""
    if not is_wsl():
        return path
    # Explorer's "Copy as path" adds the quotes.
    slashed = path.strip('"').replace("\\", "/")
    if found := _ON_A_DRIVE.fullmatch(slashed):
        return os.path.normpath(f"{_mount_point(found[1])}/{found[2] or ''}")
    found = _IN_A_DISTRIBUTION.fullmatch(slashed)
    if found and found[1].lower() == os.environ.get("WSL_DISTRO_NAME", found[1]).lower():
        return os.path.normpath(f"/{found[2]}")
    return path


def _mount_point(letter: str) -> str:
    """Return where WSL has mounted a drive, or else where it does so by default."""
    import psutil

    mounts = psutil.disk_partitions(all=True)
    found = (m.mountpoint for m in mounts if m.device.rstrip("\\").upper() == f"{letter.upper()}:")
    return next(found, f"/mnt/{letter.lower()}")


def spellings(folder: str) -> set[str]:
    """Return the folder's path with and without its links resolved. Agents record either."""
    given = os.path.abspath(os.path.expanduser(from_windows(folder)))
    return {given, os.path.realpath(given)}


def pattern_spellings(pattern: str) -> set[str]:
    """Return a pattern's spellings, with the targets of the links that its wildcards match."""
    given = spellings(pattern)
    return given | {os.path.realpath(p) for each in given for p in glob(each, include_hidden=True)}


def full_path(directory: str | None) -> str | None:
    """Return a recorded directory as a full path, or None if it does not say where it is."""
    path = (directory or "").replace("\0", "")
    if path.startswith("file:///"):
        return unquote(path.removeprefix("file://"))
    path = os.path.expanduser(path)
    return path if path.startswith("/") else None


def is_within(directory: str | None, folders: Iterable[str]) -> bool:
    """Return whether the directory is one of the folders, or is below one."""
    return bool(directory) and any(_is_below(directory, folder) for folder in folders)


def leads_into(directory: str | None, folders: Collection[str]) -> bool:
    """Return whether the directory is within the folders, as recorded or through a link."""
    path = full_path(directory)
    return path is not None and any(is_within(place, folders) for place in spellings(path))


def matching_folder(directory: str | None, patterns: Iterable[str]) -> str | None:
    """Return the first pattern, a folder that may have wildcards, that holds `directory`.

    Case is ignored on every disk, since the directory may be gone, or be on another machine.
    """
    if not (path := full_path(directory)):
        return None
    places = [_folded(place) for place in spellings(path)]
    for pattern in patterns:
        for folder in map(_folded, pattern_spellings(pattern)):
            if any(p.startswith(folder) or fnmatchcase(p, f"{folder}*") for p in places):
                return pattern
    return None


def _is_below(directory: str, folder: str) -> bool:
    folder = folder.rstrip("/")
    if f"{directory}/".startswith(f"{folder}/"):
        return True
    if not _folded(directory).startswith(_folded(folder)):
        return False
    return _are_one_folder("/".join(directory.split("/")[: folder.count("/") + 1]), folder)


def _are_one_folder(one: str, other: str) -> bool:
    """Return whether two paths that differ only in case or in encoding name the same folder."""
    if one == other:
        return True
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    (parent, name), (other_parent, other_name) = os.path.split(one), os.path.split(other)
    if not _are_one_folder(parent, other_parent):
        return False
    if normalize("NFC", name) == normalize("NFC", other_name):
        return True
    return not (os.path.exists(one) or os.path.exists(other)) and _ignores_case(parent)


def _ignores_case(folder: str) -> bool:
    """Return whether the disk that holds this folder, or that held it, ignores case."""
    while folder and not os.path.exists(folder):
        folder = os.path.dirname(folder)
    parent, name = os.path.split(folder)
    swapped = os.path.join(parent, name.swapcase())
    # The name of a mount point is on the disk above it, and says nothing about this one.
    is_testable = swapped != folder and not os.path.ismount(folder)
    return is_testable and os.path.exists(swapped) and os.path.samefile(folder, swapped)


def _folded(path: str) -> str:
    """Return the path in a form for comparing: in one case, and with one final slash."""
    # macOS and its programs do not agree on how an accent is encoded.
    return normalize("NFC", normalize("NFD", f"{path.rstrip('/')}/").casefold())

"""Decides whether a session's directory is inside a folder that the user named."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from unicodedata import normalize


def spellings(folder: str) -> set[str]:
    """Return the folder's path with and without its links resolved. Agents record either."""
    given = os.path.abspath(os.path.expanduser(folder))
    return {given, os.path.realpath(given)}


def is_within(directory: str | None, folders: Iterable[str]) -> bool:
    return bool(directory) and any(
        _comparable(directory).startswith(_comparable(f)) for f in folders
    )


def matching_folder(directory: str | None, patterns: Iterable[str]) -> str | None:
    """Return the first pattern, a folder that may have wildcards, that holds `directory`."""
    if not directory or not directory.startswith("/"):
        return None
    places = spellings(directory.replace("\0", ""))
    for pattern in patterns:
        folders = spellings(pattern)
        for place in places:
            matches = (fnmatchcase(_comparable(place), f"{_comparable(f)}*") for f in folders)
            if is_within(place, folders) or any(matches):
                return pattern
    return None


def _comparable(path: str) -> str:
    """Return the path in a form for comparing: normalized, and with one final slash."""
    # macOS and its programs do not agree on how an accent is encoded.
    return normalize("NFC", f"{path.rstrip('/')}/")

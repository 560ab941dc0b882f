"""Whether a session's directory lies in a folder that a person named."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from unicodedata import normalize


def spellings(folder: str) -> set[str]:
    """An agent may have recorded the path with or without following its links."""
    given = os.path.abspath(os.path.expanduser(folder))
    return {given, os.path.realpath(given)}


def is_within(directory: str | None, folders: Iterable[str]) -> bool:
    return bool(directory) and any(_slashed(directory).startswith(_slashed(f)) for f in folders)


def matching_folder(directory: str | None, patterns: Iterable[str]) -> str | None:
    """The first of the folders, each of which may have wildcards, that holds `directory`."""
    if not directory or not directory.startswith("/"):
        return None
    places = spellings(directory.replace("\0", ""))
    for pattern in patterns:
        folders = spellings(pattern)
        for place in places:
            matches = (fnmatchcase(_slashed(place), f"{_slashed(f)}*") for f in folders)
            if is_within(place, folders) or any(matches):
                return pattern
    return None


def _slashed(path: str) -> str:
    # macOS and its programs do not agree on how an accent is encoded.
    return normalize("NFC", f"{path.rstrip('/')}/")

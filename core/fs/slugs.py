"""Works with slugs: names that an agent makes from a path by turning its punctuation into dashes.

A slug cannot tell a dash from a slash, so several folders may have the same one.
"""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from unicodedata import normalize

from .folders import matching_folder, pattern_spellings

_WILDCARD = re.compile(r"[*?]|\[[^/]+?\]")
_SHORTENED = re.compile(r"(.{40,})-[0-9a-f]{7}")


def folders_with_slug(slug: str) -> list[str]:
    """Return the folders on this machine that have this slug."""
    return list(_folders_below("/", _slug_of(slug)))


def folder_matching_slug(slug: str, patterns: Iterable[str]) -> str | None:
    """Return the first pattern that may hold the folder with this slug, even if that is gone."""
    on_disk, slug = folders_with_slug(slug), _slug_of(slug)
    # A long slug may have been cut short, and end in a hash.
    shortened = _SHORTENED.fullmatch(slug)
    for pattern in patterns:
        if any(matching_folder(folder, [pattern]) for folder in on_disk):
            return pattern
        for start in _slug_patterns(pattern):
            if not start or fnmatchcase(f"{slug}-", f"{start}-*"):
                return pattern
            fixed, wildcard, _ = start.partition("*")
            if shortened and (
                fixed.startswith(shortened[1]) or (wildcard and slug.startswith(fixed))
            ):
                return pattern
    return None


def _slug_patterns(pattern: str) -> Iterator[str]:
    for spelling in pattern_spellings(pattern):
        for folder in (normalize("NFC", spelling), normalize("NFD", spelling)):
            yield _slug_of(folder)
            yield "*".join(map(_slug_of, _WILDCARD.split(folder)))


def _folders_below(folder: str, rest: str) -> Iterator[str]:
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        slug, path = _slug_of(name), os.path.join(folder, name)
        if slug and slug == rest and os.path.isdir(path):
            yield path
        elif slug and rest.startswith(f"{slug}-"):
            yield from _folders_below(path, rest[len(slug) + 1 :])


def _slug_of(path: str) -> str:
    return re.sub(r"[^a-zA-Z0-9]+", "-", path).strip("-").lower()

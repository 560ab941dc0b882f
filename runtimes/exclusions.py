"""Decides whether `[capture] exclude` keeps a session out, from what is known of its place."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import PurePath

from ..core.fs.folders import full_path, matching_folder
from ..core.fs.slugs import folder_matching_slug
from ..core.model.event import Session
from .registry import BY_HARNESS


class Exclusions:
    """The excluded folders. Answers are remembered, and links change, so do not keep one long."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self.of_directory = cache(partial(matching_folder, patterns=patterns))
        self._of_slug = cache(partial(folder_matching_slug, patterns=patterns))
        self._has_patterns = bool(patterns)

    def of_session(self, session: Session) -> str | None:
        """Return the entry of `exclude` that holds the folder in which the session began."""
        if not self._has_patterns:
            return None
        if not full_path(session.directory) and (slug := _slug_of(session)):
            return self._of_slug(slug)
        return self.of_directory(session.directory)


def has_known_place(session: Session) -> bool:
    """Return whether enough is known about the session to tell if it is excluded."""
    directory = session.directory or ""
    # A path on Windows, or one whose start was redacted, is known not to be in an excluded folder.
    is_elsewhere = directory[1:2] == ":" or directory.startswith(("\\\\", "["))
    return bool(full_path(directory) or is_elsewhere or _slug_of(session))


def _slug_of(session: Session) -> str | None:
    runtime = BY_HARNESS.get(session.harness)
    if not (runtime and runtime.slug_above and session.source_path):
        return None
    folders = PurePath(session.source_path).parents
    return next((each.parent.name for each in folders if each.name == runtime.slug_above), None)

"""Shortens the names of projects for display."""

import re
from collections import Counter
from collections.abc import Iterable

_PART = re.compile(r"[^/\\]+")


def short_names(projects: Iterable[str]) -> dict[str, str]:
    """Map each project to the fewest last parts of its name with which no other project ends.

    A project whose whole name is the end of another's keeps its whole name.
    """
    endings = {
        project: [project[part.start() :] for part in _PART.finditer(project)]
        for project in projects
    }
    uses = Counter(ending for own in endings.values() for ending in own)
    return {
        project: next((ending for ending in reversed(own) if uses[ending] == 1), project)
        for project, own in endings.items()
    }

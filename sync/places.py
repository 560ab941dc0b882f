"""Works out which projects and folders `--here` and `--project` mean."""

import os
from difflib import get_close_matches

from ..core.errors import BeaconError
from ..core.fs.folders import from_windows, spellings
from ..store import Database
from ..store.queries.browsing import project_names
from ..store.queries.search import Place
from .here import Here
from .project_finder import ProjectFinder


def place_of_folder(database: Database, folder: str | None = None) -> Place:
    """Return the folder's project, and the folder itself. The default is the current folder."""
    here = Here(ProjectFinder(database=database), folder and os.path.expanduser(folder))
    return Place(here.stored_names, spellings(here.folder))


def place_named(database: Database, name: str) -> Place:
    """Return the place that a folder's path, a project's name or the end of a name means."""
    if (folder := from_windows(name)) != name:
        # A runtime that ran on Windows recorded the path as it was typed.
        place = place_of_folder(database, folder)
        return Place([*place.projects, name], place.folders)
    if name.startswith(("/", "~", "./", "../")) or name in (".", ".."):
        return place_of_folder(database, name)
    stored = project_names(database)
    ending = f"/{name.rstrip('/').lower()}"
    if projects := [project for project in stored if f"/{project.lower()}".endswith(ending)]:
        return Place(projects)
    if os.path.isdir(name):
        return place_of_folder(database, name)
    by_last_part = {os.path.basename(project): project for project in stored}
    near = get_close_matches(os.path.basename(ending), by_last_part, n=1)
    raise BeaconError(
        f'no stored project and no folder is called "{name}". '
        + (f"Did you mean {by_last_part[near[0]]}? " if near else "")
        + "`beacon usage --by project` lists the projects."
    )

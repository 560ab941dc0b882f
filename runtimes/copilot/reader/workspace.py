"""Read `workspace.yaml`, which holds a Copilot session's name, directory and repository."""

from typing import Any, cast

import yaml

from ....core import log
from ....core.model.decoding import Json, as_object, as_text
from ...base.documents import read_whole
from ...base.reader import NotUtf8

# This loader leaves every value as text, so a session may be named 2027 or "no".
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
MAX_DEPTH = 32


def read_workspace(path: str) -> Json:
    try:
        content = read_whole(path, 1 << 20)
        return as_object(yaml.load(content, _LOADER)) if _is_shallow(content) else {}
    except NotUtf8:
        raise
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        log.debug("skipped %s: %s", path, type(error).__name__)
        return {}


def remote_in(place: Json) -> str | None:
    """Return the git remote of a workspace or of an event's context. Copilot splits it in two."""
    name, host = as_text(place.get("repository")), as_text(place.get("repositoryHost"))
    host_type = place.get("hostType") or place.get("host_type")
    # Azure DevOps names a repository in a way that its remote cannot be rebuilt from.
    return f"https://{host or 'github.com'}/{name}" if name and host_type == "github" else None


def _is_shallow(content: bytes) -> bool:
    """Return whether the YAML is nested at most `MAX_DEPTH` deep.

    On deep nesting the loader in C crashes the process, and the one in Python takes seconds.
    """
    depth = 0
    for event in cast(Any, yaml).parse(content, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            return False
    return True

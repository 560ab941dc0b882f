"""Read `workspace.yaml`, which holds a Copilot session's name and directory."""

from typing import Any, cast

import yaml

from ....core import log
from ....core.model.decoding import Json, as_object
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

"""Find the directory that a session ran in. The session's own file holds only a hash of it."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ....core import log
from ....core.model.decoding import as_object, decode
from ...base.documents import read_whole
from ...base.reader import NotUtf8


def parent_of(path: str) -> str | None:
    """Return the id of a subagent's parent, which is the name of the folder that it is in."""
    folder = Path(path).parent.name
    return None if folder == "chats" else folder


def directory_of(path: str, project_hash: object) -> str | None:
    project = Path(path).parents[2 if parent_of(path) else 1]
    with suppress(ValueError):
        if directory := _read_if_possible(project / ".project_root").decode().strip():
            return directory
    with suppress(ValueError, RecursionError):
        registry = as_object(decode(_read_if_possible(project.parent.parent / "projects.json")))
        for directory, slug in as_object(registry.get("projects")).items():
            if slug == project.name or sha256(directory.encode()).hexdigest() == project_hash:
                return directory
    return None


def _read_if_possible(path: Path) -> bytes:
    """Return the file's bytes, or no bytes if it is missing or cannot be read."""
    try:
        return read_whole(path)
    except NotUtf8:
        raise
    except OSError as error:
        log.debug("skipped %s: %s", path, type(error).__name__)
        return b""

"""Where a session ran. Its own file holds only a hash of the directory."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ....core.model.decoding import as_object, decode
from ...base.documents import read_whole


def parent_of(path: str) -> str | None:
    folder = Path(path).parent.name
    return None if folder == "chats" else folder


def directory_of(path: str, project_hash: object) -> str | None:
    project = Path(path).parents[2 if parent_of(path) else 1]
    with suppress(OSError, ValueError):
        if directory := read_whole(project / ".project_root").decode().strip():
            return directory
    with suppress(OSError, ValueError, RecursionError):
        registry = as_object(decode(read_whole(project.parent.parent / "projects.json")))
        for directory, slug in as_object(registry.get("projects")).items():
            if slug == project.name or sha256(directory.encode()).hexdigest() == project_hash:
                return directory
    return None

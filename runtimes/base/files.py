"""Find a runtime's files, and word the errors for those that cannot be read."""

import os
import stat
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from pathlib import Path

from ...core.errors import describe_bug, is_bug, reason
from .reader import NotUtf8, Source

_MAX_DEPTH = 7


def unreadable(path: object, cause: str) -> str:
    """Return the message for a file or folder that cannot be read."""
    return f"cannot read {path}: {cause}. Fix or remove it; every sync tries it again."


def failure_message(path: object, error: Exception) -> str:
    """Return the message for a source whose reading raised, and say so if a bug was the cause."""
    if isinstance(error, NotUtf8):
        return f"cannot read {error.filename}: {reason(error)}. Every sync tries it again."
    if not is_bug(error):
        return unreadable(path, reason(error))
    return (
        f"cannot read {path}: {describe_bug(error)}. Nothing is lost, and every sync tries the "
        "file again. Upgrade Beacon, or report this."
    )


def walk(
    folder: Path | str,
    wanted: Callable[[str], object],
    problems: list[str],
    depth: int = _MAX_DEPTH,
    only: Collection[str] | None = None,
) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the path and status of each file under `folder` whose name is `wanted`, by name.

    If `only` is given, yield just the files that are at or under those paths.
    """
    above = os.path.join(folder, "")
    if only is not None and not any(above.startswith(f"{path}/") for path in only):
        below = [path for path in only if path.startswith(above)]
        for name in sorted({path[len(above) :].partition("/")[0] for path in below}):
            if wanted(name):
                if status := status_of(above + name, problems):
                    yield above + name, status
            elif depth > 1 and os.path.isdir(above + name):
                yield from walk(above + name, wanted, problems, depth - 1, below)
        return
    for entry in _entries(folder, problems):
        if wanted(entry.name):
            if status := status_of(entry.path, problems):
                yield entry.path, status
        elif depth > 1 and _is_folder(entry):
            yield from walk(entry.path, wanted, problems, depth - 1)


def folders_in(folder: Path, problems: list[str]) -> list[str]:
    return [entry.path for entry in _entries(folder, problems) if _is_folder(entry)]


def status_of(path: str, problems: list[str]) -> os.stat_result | None:
    """Return a regular file's status, or None. Add a problem unless the file was just removed."""
    try:
        path.encode()
        status = os.stat(path)
    except (OSError, UnicodeError) as error:
        if os.path.lexists(path) or not isinstance(error, FileNotFoundError):
            problems.append(unreadable(path, reason(error)))
        return None
    if stat.S_ISREG(status.st_mode):
        return status
    problems.append(unreadable(path, "it is not a regular file"))
    return None


def file_source(harness: str, session_id: str, path: str, status: os.stat_result) -> Source:
    """Return the source for one file. Its stamp changes whenever the file does."""
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return Source(harness, session_id, path, status.st_size, status.st_mtime, stamp)


def _entries(folder: Path | str, problems: list[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return sorted(listing, key=lambda entry: entry.name)
    except FileNotFoundError:
        return []
    except OSError as error:
        problems.append(unreadable(folder, reason(error)))
        return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def last_logged(source: Source) -> datetime | None:
    """Return the last time in a transcript whose lines have a `timestamp`."""
    from .lines import last_time

    return last_time(source.path, source.size)

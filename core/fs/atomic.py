"""Where Beacon keeps its own files, and how it writes them: owner-only, and whole or not at all."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ..errors import BeaconError, reason

_SCRATCH = re.compile(r".*\.(\d{1,9})\.(?:tmp|tmp\.wal|partial)|spill-(\d{1,9})")


def expanded(path: str) -> Path:
    """A `~name` of no user stays, as in a shell. `Path.expanduser` raises for it."""
    return Path(os.path.expanduser(path))


def beacon_home() -> Path:
    moved = os.environ.get("BEACON_HOME")
    folder = expanded(moved).absolute() if moved else Path.home() / ".beacon" / "endpoint"
    try:
        str(folder).encode()
    except UnicodeError:
        raise BeaconError(
            f"the path {os.fsencode(folder)!r} is not UTF-8, which DuckDB needs. "
            "Rename the folder, or set BEACON_HOME to another."
        ) from None
    return folder


def private_folder(folder: Path) -> Path:
    """Create `folder`, and any missing parent, with mode 0700."""
    if not folder.is_dir():
        private_folder(folder.parent)
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise cannot_write(folder, error) from error
    return folder


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Write aside and rename, so that no reader and no crash sees half a file."""
    aside = private_folder(path.parent) / f".{path.name}{scratch_suffix()}"
    try:
        with open(os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        aside.replace(path)
    except OSError as error:
        with suppress(OSError):
            aside.unlink()
        raise cannot_write(path, error) from error


def flush(path: Path) -> None:
    """A new name outlives a power cut only once its folder, too, is flushed."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def scratch_suffix() -> str:
    """For what this process is still writing, so that `remove_abandoned` can tell when it died."""
    return f".{os.getpid()}.tmp"


def remove_abandoned(folder: Path, prefix: str = "") -> None:
    """What a killed process left half written. It may hold text, and nothing else would find it.

    In a folder that is not Beacon's own, `prefix` must say which names are.
    """
    with suppress(OSError):
        for name in os.listdir(folder):
            found = name.startswith(prefix) and _SCRATCH.fullmatch(name)
            if found and _has_ended(int(found[1] or found[2])):
                _remove(folder / name)


def _has_ended(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _remove(path: Path) -> None:
    if path.is_dir():
        import shutil

        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def cannot_write(path: Path, error: BaseException) -> BeaconError:
    return BeaconError(
        f"cannot write {path}: {reason(error)}. "
        "Check the folder's permissions and the disk's free space, then run this again."
    )

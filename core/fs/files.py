"""Creates and replaces Beacon's own files, and explains a failure to the user."""

import os
import re
from contextlib import suppress
from pathlib import Path

from .. import log
from ..errors import BeaconError, reason
from .atomic import make_private, write_atomically

_SCRATCH = r".*\.(\d{1,9})\.(?:tmp|tmp\.wal|partial)|spill-(\d{1,9})"


def expanded(path: str) -> Path:
    """Expand `~`. An unknown `~name` stays, as in a shell, where `Path.expanduser` would raise."""
    return Path(os.path.expanduser(path))


def private_folder(folder: Path) -> Path:
    """Create `folder`, and any missing parent, with mode 0700."""
    try:
        make_private(folder)
    except OSError as error:
        raise cannot_write(Path(error.filename or folder), error) from error
    return folder


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Write the file atomically, and create its folder if that is missing."""
    private_folder(path.parent)
    try:
        write_atomically(path, content, mode=mode)
    except OSError as error:
        raise cannot_write(path, error) from error


def remove_abandoned(folder: Path, prefix: str = "") -> None:
    """Remove the scratch files that killed processes left in `folder`.

    They may hold transcript text, and nothing else would find them. In a folder that is not
    Beacon's own, `prefix` must say which names are Beacon's.
    """
    with suppress(OSError):
        for name in os.listdir(folder):
            found = name.startswith(prefix) and re.fullmatch(_SCRATCH, name)
            if found and _has_ended(int(found[1] or found[2])):
                log.debug("removing %s, which a killed process left", folder / name)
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

"""Where Beacon keeps its own files, and how it writes them: owner-only, and whole or not at all."""

import os
from pathlib import Path

from .errors import BeaconError, reason


def beacon_home() -> Path:
    moved = os.environ.get("BEACON_HOME")
    return Path(moved).expanduser().absolute() if moved else Path.home() / ".beacon" / "endpoint"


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
    aside = private_folder(path.parent) / f".{path.name}.{os.getpid()}.tmp"
    try:
        with open(os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        aside.replace(path)
    except OSError as error:
        if aside.exists():
            aside.unlink()
        raise cannot_write(path, error) from error


def cannot_write(path: Path, error: BaseException) -> BeaconError:
    return BeaconError(
        f"cannot write {path}: {reason(error)}. "
        "Check the folder's permissions and the disk's free space, then run this again."
    )

"""Writes Beacon's own files into other programs' folders, with a mark that shows whose they are."""

from collections.abc import Generator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import BeaconError
from ..core.fs.files import replace_file

_OWNER = "Written by Beacon, format"
MARK = f"{_OWNER} 1. Installing again replaces this file."


def is_ours(path: Path) -> bool:
    return path.is_file() and is_marked(path.read_bytes())


def is_marked(content: bytes) -> bool:
    return _OWNER.encode() in content


def are_written(files: Mapping[Path, str]) -> bool:
    """Return whether each file already has exactly that text."""
    return all(
        path.is_file() and path.read_bytes() == text.encode() for path, text in files.items()
    )


@contextmanager
def written(files: Mapping[Path, str]) -> Generator[None]:
    """Write `files`, and put back what was there if the block fails."""
    for path in files:
        if path.exists() and not is_ours(path):
            raise not_ours_error(path)
    before = {path: path.read_bytes() for path in files if path.exists()}
    try:
        for path, text in files.items():
            replace_file(path, text.encode())
        yield
    except BaseException:
        for path in files:
            if path in before:
                replace_file(path, before[path])
            else:
                path.unlink(missing_ok=True)
        raise


def listing(files: Mapping[Path, str]) -> str:
    """Return the files' texts for display, each under its path."""
    return "\n".join(f"# {path}\n{text}" for path, text in files.items())


def not_ours_error(path: Path) -> BeaconError:
    """Return the error for a file that is in the way, and that Beacon did not write."""
    return BeaconError(
        f"{path} exists, and Beacon did not write it. Move it away, then run this again."
    )


def edited_error(path: Path) -> BeaconError:
    """Return the error for a file of Beacon's that was edited and no longer parses."""
    return BeaconError(
        f"cannot make sense of {path}: it was changed after Beacon wrote it. "
        "Install again to replace it."
    )

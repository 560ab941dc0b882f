"""Writes a file so that no reader and no crash ever sees half of it.

The hook imports this module on every call, so it uses nothing but `os`.
"""

import os

StrPath = str | os.PathLike[str]


class Replacement:
    """A context manager that gives a scratch path, and renames that file to `path` at the end.

    If the block fails, the scratch file is removed and `path` stays as it was. With
    `flush_folder`, the new name also survives a power cut.
    """

    def __init__(
        self, path: StrPath, *, scratch: StrPath | None = None, flush_folder: bool = False
    ) -> None:
        self._path = os.fspath(path)
        self._scratch = os.fspath(scratch or scratch_path(path))
        self._flush_folder = flush_folder

    def __enter__(self) -> str:
        return self._scratch

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            if error_type is None:
                flush(self._scratch)
                os.replace(self._scratch, self._path)
                if self._flush_folder:
                    flush(os.path.dirname(self._path))
        finally:
            if os.path.lexists(self._scratch):
                os.unlink(self._scratch)


def write_atomically(
    path: StrPath, *chunks: bytes, mode: int = 0o600, flush_folder: bool = False
) -> None:
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    with (
        Replacement(path, flush_folder=flush_folder) as scratch,
        open(os.open(scratch, flags, mode), "wb") as file,
    ):
        file.writelines(chunks)


def scratch_path(path: StrPath) -> str:
    """Return a hidden name beside `path`, for this process to write to."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}{scratch_suffix()}")


def scratch_suffix() -> str:
    """Return an ending with this process's id, by which `remove_abandoned` tells if it has died."""
    return f".{os.getpid()}.tmp"


def flush(path: StrPath) -> None:
    """Write a file, or a folder's list of names, through to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_private(folder: StrPath) -> None:
    """Create the folder, and any missing parent, so that only its owner can open it."""
    if not os.path.isdir(folder):
        make_private(os.path.dirname(folder) or ".")
        os.makedirs(folder, 0o700, exist_ok=True)

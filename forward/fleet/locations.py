"""Opens the place where a fleet's files are kept, which is a folder or a bucket."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from ...core.config.destinations import check_location
from ...core.errors import BeaconError, reason
from ...core.fs.atomic import Replacement
from ...core.fs.files import cannot_write, expanded, remove_abandoned
from .layout import DATA_FILE, VERSION


class Location(Protocol):
    """A place that holds files by key. A key is a file's path below the location."""

    def put(self, key: str, file: Path) -> None:
        """Store the file, so that readers see all of it or none of it."""

    def sizes(self) -> dict[str, int]:
        """Return each data file's size by key. The files hold every row, even during compaction."""
        ...

    def fetch(self, keys: Sequence[str], cache: Path) -> list[Path]:
        """Return the files' local paths, after copying them to `cache` if they are remote."""
        ...

    def get(self, key: str, file: Path) -> None:
        """Copy one file to a local path."""

    def folders(self) -> list[str]:
        """Return the names at the top of the location, where each version has its folder."""
        ...

    def delete(self, keys: Sequence[str]) -> None: ...


def open_location(address: str) -> Location:
    try:
        check_location(address)
    except ValueError as error:
        raise BeaconError(f"{error}.") from None
    if not address.startswith("s3://"):
        return Folder(expanded(address).absolute())
    try:
        from .bucket import Bucket
    except ImportError:
        raise BeaconError(
            "S3 needs the package obstore. In Beacon's clone, run: pip install '.[fleet]'"
        ) from None
    return Bucket(address)


class Folder:
    """A `Location` that is a folder. A team shares it, so the umask decides who may read."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, key: str, file: Path) -> None:
        path = self._root / key
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            remove_abandoned(path.parent)
            with Replacement(path) as scratch:
                shutil.copyfile(file, scratch)
        except OSError as error:
            raise cannot_write(path.parent, error) from error

    def sizes(self) -> dict[str, int]:
        # A folder lists in no order, so one pass can miss both a merged file and its sources.
        earlier = self._keys()
        while True:
            keys = self._keys()
            try:
                if earlier <= keys:
                    return {key: (self._root / key).stat().st_size for key in sorted(keys)}
            except FileNotFoundError:
                if keys == self._keys():
                    raise BeaconError(f"{self._root} holds a broken link. Remove it.") from None
            earlier = keys

    def fetch(self, keys: Sequence[str], cache: Path) -> list[Path]:
        return [self._root / key for key in keys]

    def get(self, key: str, file: Path) -> None:
        if not (self._root / key).is_file():
            raise BeaconError("it is not a regular file.")
        shutil.copyfile(self._root / key, file)

    def folders(self) -> list[str]:
        try:
            return os.listdir(self._root)
        except OSError as error:
            raise BeaconError(
                f"cannot read {self._root}: {reason(error)}. Check that the folder exists, that "
                "its disk is mounted, and its permissions."
            ) from error

    def delete(self, keys: Sequence[str]) -> None:
        for key in keys:
            try:
                (self._root / key).unlink(missing_ok=True)
            except OSError as error:
                raise cannot_write(self._root / key, error) from error

    def _keys(self) -> set[str]:
        def raise_unreadable(error: OSError) -> None:
            raise BeaconError(
                f"cannot read {error.filename}: {reason(error)}. "
                "Give the `location` that the machines forward to, and check its permissions."
            )

        return {
            key
            for folder, _, names in os.walk(self._root / VERSION, onerror=raise_unreadable)
            for below in [os.path.relpath(folder, self._root)]
            for name in names
            if DATA_FILE.fullmatch(key := f"{below}/{name}")
        }

"""Copies a location's unread files in the background, so that a slow location stops nothing."""

import os
import re
import shutil
import threading
import time
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...core import log
from ...core.errors import BeaconError, reason
from ...core.fs.atomic import scratch_suffix
from ...core.fs.files import private_folder
from ...core.fs.layout import state_folder
from .layout import VERSION
from .locations import Location, open_location

_TABLES = ("sessions", "events", "alerts")
"""The tables that are pulled, in the best order for storing them. The others follow from these."""
_AT_ONCE = 8
_MAX_WAITING_BYTES = 64 * 1024 * 1024
_MAX_LISTINGS = 5
_PATIENCE_SECONDS = 15
_SLOWEST_BYTES_PER_SECOND = 50_000


class Fetched(NamedTuple):
    """A file of the location, and the path of its local copy."""

    key: str
    size: int
    path: Path


def table_of(key: str) -> str:
    return key.split("/")[1]


def machine_of(key: str) -> str:
    """Return the id of the store that wrote the file."""
    return key.split("/")[2].removeprefix("machine=")


class Download(threading.Thread):
    """One pass over a location. It leaves out a store's own files, and those in `skipped`."""

    def __init__(self, address: str, store_id: str, skipped: Mapping[str, int]) -> None:
        super().__init__(daemon=True)
        self._address, self._store_id, self._skipped = address, store_id, skipped
        self._folder = state_folder() / f"pulled-{os.urandom(4).hex()}{scratch_suffix()}"
        self._is_closed = False
        self._give_up_at = time.monotonic() + _PATIENCE_SECONDS
        self.began = time.monotonic()
        self.ready: deque[Fetched] = deque()
        """The copies that wait to be read. Whoever takes one must delete its file."""
        self.listed: dict[str, int] | None = None
        """The size of each of the location's files, once they have been listed."""
        self.listing_seconds = 0.0
        self.failed: dict[str, str] = {}
        """Why each file that is still there could not be copied."""
        self.error: str | None = None
        self.start()

    @property
    def is_over(self) -> bool:
        return not self.is_alive() and not self.ready

    @property
    def is_stalled(self) -> bool:
        return self.is_alive() and not self.ready and time.monotonic() > self._give_up_at

    def close(self) -> None:
        self._is_closed = True
        shutil.rmtree(self._folder, ignore_errors=True)

    def run(self) -> None:
        try:
            place = open_location(self._address)
            versions = [name for name in place.folders() if re.fullmatch(r"v[0-9]{1,6}", name)]
            if VERSION in versions:
                self._copy_new_files(place)
            else:
                self.listed = {}
            if newer := sorted(set(versions) - {VERSION}):
                self.error = (
                    f"a newer Beacon wrote the files in its folder {newer[-1]}, and this one "
                    f"reads only {VERSION}. Upgrade Beacon to pull them."
                )
        except (BeaconError, OSError) as error:
            log.failure("a location cannot be listed", error)
            self.error = str(error) if isinstance(error, BeaconError) else f"{reason(error)}."

    def _copy_new_files(self, place: Location) -> None:
        """Copy the files. If some fail, list again, since a compaction may have replaced them."""
        tried: set[str] = set()
        for _ in range(_MAX_LISTINGS):
            sizes = self.listed = place.sizes()
            self.listing_seconds = self.listing_seconds or time.monotonic() - self.began
            self.failed = {key: cause for key, cause in self.failed.items() if key in sizes}
            keys = [key for key in sizes if key not in tried and self._is_wanted(key, sizes[key])]
            keys.sort(key=lambda key: (_TABLES.index(table_of(key)), key))
            tried.update(keys)
            for start in range(0, len(keys), _AT_ONCE):
                self._copy_together(place, {k: sizes[k] for k in keys[start : start + _AT_ONCE]})
            if self.failed.keys().isdisjoint(keys):
                return

    def _is_wanted(self, key: str, size: int) -> bool:
        is_anothers = table_of(key) in _TABLES and machine_of(key) != self._store_id
        # No Beacon writes a name that is not text, and the list of read files could not hold it.
        return is_anothers and key.isprintable() and self._skipped.get(key) != size

    def _copy_together(self, place: Location, sizes: dict[str, int]) -> None:
        while not self._is_closed and sum(f.size for f in self.ready.copy()) > _MAX_WAITING_BYTES:
            time.sleep(0.05)
        if self._is_closed:
            return
        seconds = _PATIENCE_SECONDS + sum(sizes.values()) / _SLOWEST_BYTES_PER_SECOND
        self._give_up_at = time.monotonic() + seconds
        folder = private_folder(self._folder)
        files = [
            Fetched(*each, folder / f"{os.urandom(8).hex()}.parquet") for each in sizes.items()
        ]
        # A pool's threads would keep the process from exiting while a request hangs.
        threads = [threading.Thread(target=self._copy, args=(place, f), daemon=True) for f in files]
        for thread in threads:
            thread.start()
        for thread, file in zip(threads, files, strict=True):
            thread.join()
            if file.key not in self.failed:
                self.ready.append(file)
        self._give_up_at = time.monotonic() + _PATIENCE_SECONDS

    def _copy(self, place: Location, file: Fetched) -> None:
        try:
            place.get(file.key, file.path)
        except (BeaconError, OSError) as error:
            log.failure(f"cannot copy {file.key}", error)
            self.failed[file.key] = reason(error).rstrip(".")

"""Tell, without opening the store, whether it is still the one that the cursors belong to."""

import os

from ..core import log
from ..core.fs.layout import stamp_path, store_path, wal_path
from ..core.fs.state import CacheFile, load_state, save_state


class Stamp(CacheFile, kw_only=True):
    """A small file that records the store's identity and last revision."""

    version: int = 1
    epoch: str = ""
    """A value that changes whenever the store may have lost rows. Cursors are saved with it."""
    store_id: str = ""
    revision: int = 0
    file: str = ""
    """The identity of the store's file when it was last closed. It is empty while that is open."""

    @classmethod
    def load(cls) -> "Stamp":
        return load_state(stamp_path(), cls)

    def has_store(self) -> bool:
        return bool(self.epoch) and store_path().exists()

    def is_current(self) -> bool:
        """Return whether the store's file is exactly as Beacon last closed it."""
        return bool(self.file) and self.file == _file_identity()

    def reserve(self) -> None:
        """Begin the epoch of a store that is about to be created."""
        if self.store_id or not self.epoch:
            self.epoch, self.store_id = os.urandom(8).hex(), ""
            self.committed(0)

    def opened(self, store_id: str, revision: int) -> None:
        """Record that the store is open, and begin a new epoch if it has been replaced."""
        # A crash can leave the store ahead of its stamp. After a clean close, only a swap can.
        is_swapped = revision != self.revision if self.file else revision < self.revision
        if store_id != self.store_id or is_swapped:
            is_reserved = self.epoch and not self.store_id
            if not is_reserved:
                log.debug("starting a new epoch, since the store does not match its stamp")
            self.epoch = self.epoch if is_reserved else os.urandom(8).hex()
            self.store_id = store_id
            self.committed(revision)
        elif self.file:
            # Clear the mark of a clean close, or a crash after a commit would look like a swap.
            self.committed(revision)

    def committed(self, revision: int) -> None:
        """Record the store's revision, and that the store is not cleanly closed."""
        self.revision, self.file = revision, ""
        save_state(stamp_path(), self)

    def closed(self) -> None:
        """Record the identity of the file, which has just been cleanly closed."""
        self.file = _file_identity()
        save_state(stamp_path(), self)


def _file_identity() -> str:
    """Return the file's inode, size and time, or an empty string if they cannot be relied on."""
    try:
        status = store_path().stat()
    except OSError:
        return ""
    # A leftover write-ahead log has commits that the file lacks, and someone could delete it.
    has_log = wal_path(store_path().resolve()).exists()
    return "" if has_log else f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"

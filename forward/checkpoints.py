"""Remembers how much of the store each destination has received."""

from datetime import datetime
from pathlib import Path

from ..core.config.destinations import Forward
from ..core.fs.layout import checkpoints_folder
from ..core.fs.state import CacheFile, load_state
from ..core.model.ids import fingerprint
from ..store.stamp import Stamp


class Checkpoint(CacheFile, kw_only=True):
    """The last revision that a destination acknowledged, and its latest error."""

    version: int = 1
    epoch: str = ""
    revision: int = 0
    last_sent_at: datetime | None = None
    last_error: str | None = None
    failing_since: datetime | None = None
    set_aside: list[tuple[int, int]] = []
    """The ranges of revisions that it refused permanently. The store still has their rows."""
    retry_at: datetime | None = None
    """The end of the pause that it asked for."""
    warning: str | None = None
    """What the user should know, although the rows were sent."""
    failed_until: int = 0
    """The last revision of a batch on which it failed without saying why."""


def checkpoint_path(forward: Forward) -> Path:
    """Return the checkpoint's path, which depends on the type, the address and the filter.

    So a new address gets everything, and reordering the config's list sends nothing twice.
    """
    name = fingerprint(f"{forward.kind} {forward.address} {forward.filter}")
    return checkpoints_folder() / f"{name}.json"


def load_checkpoint(forward: Forward, stamp: Stamp) -> Checkpoint:
    """Read the checkpoint, or start a new one if the store has been replaced since."""
    checkpoint = load_state(checkpoint_path(forward), Checkpoint)
    return checkpoint if checkpoint.epoch == stamp.epoch else Checkpoint(epoch=stamp.epoch)

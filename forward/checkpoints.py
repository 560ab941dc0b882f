"""How far each destination has got."""

from datetime import datetime
from pathlib import Path

from ..core.config.destinations import Forward
from ..core.fs.layout import checkpoints_folder
from ..core.fs.state import CacheFile, load_state
from ..core.model.ids import fingerprint
from ..store.stamp import Stamp


class Checkpoint(CacheFile, kw_only=True):
    version: int = 1
    epoch: str = ""
    revision: int = 0
    last_sent_at: datetime | None = None
    last_error: str | None = None
    failing_since: datetime | None = None
    set_aside: list[tuple[int, int]] = []
    """The spans of revisions that were refused for good. The store still has their rows."""


def checkpoint_path(forward: Forward) -> Path:
    """By where it sends: a new address gets everything, and a reordered list nothing twice."""
    name = fingerprint(f"{forward.kind} {forward.address} {forward.filter}")
    return checkpoints_folder() / f"{name}.json"


def load_checkpoint(forward: Forward, stamp: Stamp) -> Checkpoint:
    progress = load_state(checkpoint_path(forward), Checkpoint)
    return progress if progress.epoch == stamp.epoch else Checkpoint(epoch=stamp.epoch)

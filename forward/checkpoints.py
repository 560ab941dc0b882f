"""How far each destination has got."""

from datetime import datetime
from pathlib import Path

from ..core.config.destinations import Forward
from ..core.fs.layout import state_folder
from ..core.fs.state import State, load_state
from ..core.model.ids import fingerprint
from ..store.stamp import Stamp


class Progress(State):
    epoch: str = ""
    revision: int = 0
    last_sent_at: datetime | None = None
    last_error: str | None = None
    failing_since: datetime | None = None
    set_aside: list[tuple[int, int]] = []
    """The spans of revisions that were refused for good. The store still has their rows."""


def progress_path(forward: Forward) -> Path:
    """By where it sends: a new address gets everything, and a reordered list nothing twice."""
    name = fingerprint(f"{forward.kind} {forward.address} {forward.filter}")
    return state_folder() / "forward" / f"{name}.json"


def load_progress(forward: Forward, stamp: Stamp) -> Progress:
    progress = load_state(progress_path(forward), Progress)
    return progress if progress.epoch == stamp.epoch else Progress(epoch=stamp.epoch)

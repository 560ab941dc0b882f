"""Removes small state files that are too old to be needed again."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from .. import log


def remove_expired(folder: Path, lifetime: timedelta) -> None:
    """Remove the files in `folder` that have not changed for `lifetime`.

    Files with the same stem, such as a state and its lock, last as long as the newest of them.
    """
    groups: dict[str, list[Path]] = defaultdict(list)
    for path in folder.glob("*"):
        groups[path.stem].append(path)
    oldest = time.time() - lifetime.total_seconds()
    for paths in groups.values():
        # Another process may be removing the same files.
        with suppress(OSError):
            if max(map(os.path.getmtime, paths)) < oldest:
                for path in paths:
                    log.debug("removing %s, which has expired", path)
                    path.unlink()

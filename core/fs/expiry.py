"""Removing small files that nothing will come back for."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta
from pathlib import Path


def remove_expired(folder: Path, lifetime: timedelta) -> None:
    """Files with one stem, such as a state and its lock, last as long as the newest of them."""
    groups: dict[str, list[Path]] = defaultdict(list)
    for path in folder.glob("*"):
        groups[path.stem].append(path)
    oldest = time.time() - lifetime.total_seconds()
    for paths in groups.values():
        # Another process may be doing the same.
        with suppress(OSError):
            if max(map(os.path.getmtime, paths)) < oldest:
                for path in paths:
                    path.unlink()

"""Gives each terminal its session's title, from the transcript, so that it needs no sync."""

import os
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ...core.errors import BeaconError
from ...core.model.event import SessionKey
from ...sync.catalog import Catalog
from ...terminal.program import TerminalInfo

# Some runtimes keep titles apart from their transcripts.
_MAX_AGE_SECONDS = 10


class _Reading(NamedTuple):
    title: str | None
    path: str | None
    modified: int | None
    when: float

    def is_current(self) -> bool:
        is_recent = time.monotonic() - self.when < _MAX_AGE_SECONDS
        return is_recent and bool(self.path) and self.modified == _modified(self.path)


class Titles:
    """The titles that were last read. Listing a runtime's sessions is slow, so they are kept."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._readings: dict[SessionKey, _Reading] = {}

    def update(self, running: Sequence[TerminalInfo], ended: Sequence[TerminalInfo]) -> None:
        # A mistake in the config must not keep the terminals from being listed.
        with self._lock, suppress(BeaconError):
            catalog, readings = Catalog(), dict[SessionKey, _Reading]()
            for info in (*running, *ended):
                if not info.session_id:
                    continue
                last = self._readings.get(key := (info.harness, info.session_id))
                if not last or not (info in ended or last.is_current()):
                    entry = catalog.entry(key)
                    path = entry and entry.source_path
                    last = _Reading(entry and entry.title, path, _modified(path), time.monotonic())
                readings[key] = last
                is_forgotten = key in catalog.forgotten.sessions
                info.title = None if is_forgotten else last.title or info.title
            self._readings = readings


def _modified(path: str | None) -> int | None:
    with suppress(OSError):
        return os.stat(path).st_mtime_ns if path else None
    return None

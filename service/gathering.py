"""Holds rows back from Parquet destinations in a process that runs many rounds.

A file for every round would make thousands a day. The rows wait in the store, behind the
destination's checkpoint, so a crash loses none of them.
"""

import math
import time
from collections.abc import Sequence

from ..core import log
from ..core.config.destinations import Forward, ParquetForward
from ..core.errors import BeaconError
from ..core.model.times import parse_duration
from .forwarding import destination_statuses, forward_all

_FLUSH_SECONDS = 8


class Gathering:
    """Decides after each round which destinations are to be sent their rows."""

    def __init__(self) -> None:
        self._gathering: list[ParquetForward] | None = None
        self._due_at: dict[tuple[ParquetForward, int], float] = {}
        """When the rows behind each destination's checkpoint will have waited long enough."""

    def due(self, forwards: Sequence[Forward]) -> list[Forward]:
        # Rows from before this process began may have waited for any time.
        is_first = self._gathering is None
        self._gathering = [each for each in forwards if isinstance(each, ParquetForward)]
        earlier, self._due_at, moment = self._due_at, {}, time.time()
        held: set[Forward] = set()
        for each, status in zip(
            self._gathering, destination_statuses(self._gathering), strict=True
        ):
            if status.lag:
                is_overdue = is_first or status.last_error or status.lag >= each.gather_rows
                key, wait = (each, status.revision), parse_duration(each.gather_for)
                at = 0 if is_overdue else earlier.get(key, moment + wait.total_seconds())
                self._due_at[key] = at
                if at > moment:
                    held.add(each)
        return [each for each in forwards if each not in held]

    def seconds_left(self) -> float:
        """Return how long it is until rows that are held back need a round."""
        moment = time.time()
        return min((at - moment for at in self._due_at.values() if at > moment), default=math.inf)

    def flush(self) -> None:
        """Send the rows that have gathered. What fails or takes too long goes with a later sync."""
        try:
            forward_all(self._gathering or [], wait=_FLUSH_SECONDS, waits_for_lock=True)
        except (BeaconError, OSError) as error:
            log.failure("the gathered rows could not be sent", error)

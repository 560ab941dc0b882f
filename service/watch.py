"""Repeats rounds as the runtimes write their files, the spool fills and other machines forward."""

import os
import sys
import time
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from datetime import timedelta
from functools import partial
from threading import Event

import watchfiles

from ..core import log
from ..core.errors import BeaconError, reason
from ..core.fs.atomic import make_private
from ..core.fs.layout import spool_folder
from ..runtimes.base.reader import ChangeDetector
from ..runtimes.registry import reader_of
from ..sync.targets import Target
from ..sync.watched import Watched
from .gathering import Gathering
from .pulling import Puller
from .round import Round, run_round_with

_TICK_MS = 500
_RETRY_SECONDS = 2
# macOS reports no change to a file until its writer closes it, and Codex keeps its file open.
_MISSES_OPEN_FILES = sys.platform == "darwin"
_LISTING_SECONDS = 2
_REST_PER_SECOND_OF_LISTING = 20


def watch(
    find_targets: Callable[[], Sequence[Target]], interval: timedelta, stop: Event | None = None
) -> Generator[Round | BeaconError]:
    """Run a round now, after each change, and every `interval` in case a change was missed.

    A round after a change looks only at the paths that the system reported. Each round is yielded.
    Only an error in the first round is raised: later errors are yielded, and the round is tried
    again. Rows gather for Parquet destinations, which get the rest at the end.
    """
    gathering, puller = Gathering(), Puller(is_watching=True)
    try:
        yield from _rounds(find_targets, interval, stop, gathering, puller)
    finally:
        puller.close()
        gathering.flush()


def _rounds(
    find_targets: Callable[[], Sequence[Target]],
    interval: timedelta,
    stop: Event | None,
    gathering: Gathering,
    puller: Puller,
) -> Iterator[Round | BeaconError]:
    one_round = partial(run_round_with, forward_wait=0, due=gathering.due, puller=puller)
    watched: dict[Target, Watched] = {}

    def targets_after(changed: Collection[str] | None) -> list[Target]:
        targets = find_targets()
        for target in targets:
            watched.setdefault(target, Watched(target.runtime, target.root, target.cursors))
        for each in watched.values():
            each.note_changes(changed)
        return [target._replace(watched=watched[target]) for target in targets]

    yield one_round(targets_after(None))
    due, full_pass_due, listing = 0.0, 0.0, _Listing(find_targets)
    for reported in _ticks(find_targets):
        if stop and stop.is_set():
            return
        now = time.monotonic()
        has_missed = _MISSES_OPEN_FILES and listing.has_changed()
        changed = None if has_missed or now >= full_pass_due else reported
        if puller.has_news() or changed is None or changed or now >= due:
            try:
                # This process lives on, so forwarding can continue during the next round.
                outcome = one_round(targets_after(changed))
                pause = min(interval.total_seconds(), gathering.seconds_left())
            except BeaconError as error:
                log.failure("a round failed", error)
                outcome, pause = error, _RETRY_SECONDS
            except OSError as error:
                log.failure("a round failed", error)
                message = f"{error.filename or 'a round failed'}: {reason(error)}."
                outcome, pause = BeaconError(message), _RETRY_SECONDS
            due = time.monotonic() + pause
            if isinstance(outcome, BeaconError):
                full_pass_due = due
            elif changed is None:
                full_pass_due = time.monotonic() + interval.total_seconds()
            yield outcome


class _Listing:
    """Finds the changes that the system does not report, by listing the sources now and then."""

    def __init__(self, find_targets: Callable[[], Sequence[Target]]) -> None:
        self._find_targets = find_targets
        self._stamps: set[str] = set()
        self._due = 0.0

    def has_changed(self) -> bool:
        if (began := time.monotonic()) < self._due:
            return False
        before = self._stamps
        try:
            self._stamps = {stamp for each in self._find_targets() for stamp in _stamps_of(each)}
        except (BeaconError, OSError) as error:
            # The next round meets the same error, and reports it.
            log.failure("the sources cannot be listed", error)
        ended = time.monotonic()
        self._due = ended + max(_LISTING_SECONDS, (ended - began) * _REST_PER_SECOND_OF_LISTING)
        return self._stamps != before


def _stamps_of(target: Target) -> list[str]:
    reader, harness = reader_of(target.runtime), target.runtime.harness
    if isinstance(reader, ChangeDetector) and (overview := reader.overview(harness, target.root)):
        return [overview]
    return [f"{each.key} {each.stamp}" for each in reader.discover(harness, target.root, [])]


def _ticks(find_targets: Callable[[], Sequence[Target]]) -> Iterator[set[str] | None]:
    """Yield the paths that changed, or none after a moment. Yield None if they are not known.

    Folders that appear later are watched too.
    """

    def roots() -> list[str]:
        make_private(spool_folder())
        return [spool_folder()] + [
            # A database's changes go to a log beside it.
            str(place.parent if place.is_file() else place)
            for target in find_targets()
            for place in target.existing_places()
        ]

    while True:
        try:
            watched = roots()
            folders = tuple(os.path.join(root, "") for root in watched)
            changes = watchfiles.watch(
                *watched,
                watch_filter=None,
                debounce=300,
                step=30,
                rust_timeout=_TICK_MS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )
            for number, changed in enumerate(changes):
                paths = {path for _, path in changed}
                # The first tick covers what was written before the watching began. Some systems
                # report a path with its links resolved, which no source would match.
                is_known = number and all(f"{path}/".startswith(folders) for path in paths)
                yield paths if is_known else None
                if roots() != watched:
                    break
            continue
        except (OSError, RuntimeError) as error:
            # A folder was removed, or the system has no watches left. Rounds still run at the
            # interval.
            log.failure("the folders cannot be watched", error)
        time.sleep(_TICK_MS / 1000)
        yield set()

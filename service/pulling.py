"""Pulls what other machines forward, as a step of a round.

The locations are listed and copied in the background. A round stores what has arrived, and waits
only briefly for more. What is left goes into further rounds, once this one has sent its alerts.
"""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress

import msgspec

from ..core import log
from ..core.config.destinations import Pull
from ..core.config.settings import Config, load_config
from ..core.errors import BeaconError
from ..core.fs.locks import Busy
from ..forward.fleet.downloads import Download, Fetched
from ..store.stamp import Stamp
from ..store.writer import Writer
from .pull_progress import PullProgress

_WAIT_SECONDS = 2
"""A round waits for a download until that is this old."""
_FIRST_TURN_SECONDS = 2
_LATER_TURN_SECONDS = 20
"""A round stops taking a location's files after this time. Links are searched after each turn."""
_GAP_SECONDS = 0.5
"""A turn also ends when no file has arrived for this long."""
_NAP_SECONDS = 0.005
_LISTING_SECONDS = 2
_REST_PER_SECOND_OF_LISTING = 20
_RETRY_SECONDS = 60
_STALLED = "it does not answer. Check the network or the disk; each sync tries again."
_EMPTIED = "its files are gone. Check that its disk is mounted; each sync tries again."


class Pulled(msgspec.Struct):
    """What was pulled so far."""

    files: int = 0
    rows: int = 0
    events: int = 0
    """The number of events that were new or changed."""
    malformed: int = 0


class _Source:
    """One location, and the download that is under way there."""

    def __init__(self, pull: Pull, *, is_watched: bool) -> None:
        self.pull, self._is_watched = pull, is_watched
        self.download: Download | None = None
        self.problem: str | None = None
        self.list_at = self.retry_at = 0.0
        self._epoch = ""
        self._turn_seconds = _FIRST_TURN_SECONDS

    def start(self, stamp: Stamp, config: Config) -> None:
        self.stop()
        progress = PullProgress.load(self.pull, stamp.epoch, config.capture)
        skipped = dict(progress.read)
        if time.monotonic() < self.retry_at:
            skipped |= {key: size for key, (size, _) in progress.failed.items()}
        else:
            self.retry_at = time.monotonic() + _RETRY_SECONDS
        self.download = Download(self.pull.location, stamp.store_id, skipped)
        self._epoch, self._turn_seconds = stamp.epoch, _FIRST_TURN_SECONDS

    def stop(self) -> None:
        if self.download:
            self.download.close()
            rest = self.download.listing_seconds * _REST_PER_SECOND_OF_LISTING
            rest = min(max(rest, _LISTING_SECONDS), _RETRY_SECONDS)
            self.download, self.list_at = None, time.monotonic() + rest

    def take_turn(self, writer: Writer, config: Config, total: Pulled) -> None:
        """Store the files that have arrived, and record the outcome if the download has ended."""
        if not (download := self.download):
            return
        if self._epoch != writer.epoch():
            self.start(Stamp.load(), config)
            return
        progress = PullProgress.load(self.pull, self._epoch, config.capture)
        starts_again = False
        try:
            if _has_arrived(download, download.began + _WAIT_SECONDS):
                starts_again = self._merge(download, writer, config, progress, total)
        except BeaconError as error:
            self.stop()
            if isinstance(error, Busy):
                raise
            log.failure("pulled rows cannot be stored", error)
            progress.error = str(error)
        else:
            self.note_outcome(progress)
        progress.save(self.pull)
        self.problem = progress.problem()
        if starts_again:
            self.start(Stamp.load(), config)

    def _merge(
        self,
        download: Download,
        writer: Writer,
        config: Config,
        progress: PullProgress,
        total: Pulled,
    ) -> bool:
        from .pull_merging import FileMerger

        merger = FileMerger(writer, config, notifies=self.pull.notify)
        end, known = time.monotonic() + self._turn_seconds, len(progress.read)

        def files() -> Iterator[Fetched]:
            while time.monotonic() < end and _has_arrived(
                download, time.monotonic() + _GAP_SECONDS
            ):
                yield download.ready.popleft()

        starts_again = merger.merge(files(), progress)
        self._turn_seconds = _LATER_TURN_SECONDS
        total.files += max(len(progress.read) - known, 0)
        total.rows += merger.rows
        total.events += merger.events
        total.malformed += merger.malformed
        return starts_again

    def note_outcome(self, progress: PullProgress) -> None:
        """Record how the download went, and drop it, if it has ended or is to be given up."""
        if not (download := self.download):
            return
        if download.is_over:
            _note_listing(download, progress)
            self.stop()
        elif download.is_stalled:
            progress.error = _STALLED
            # A process that lives on keeps waiting, since a second request would hang as well.
            if not self._is_watched:
                self.stop()


class Puller:
    """The pulls of one process. With `only`, it reads those locations and not the config's."""

    def __init__(self, only: Sequence[Pull] = (), *, is_watching: bool = False) -> None:
        self._only, self._is_watching = only, is_watching
        self._sources: dict[str, _Source] = {}
        self.total = Pulled()
        self._reported = 0

    def begin(self, config: Config) -> None:
        """Start to download from each location that is new to this process."""
        pulls = {pull.location: pull for pull in self._only or config.pull}
        for location in self._sources.keys() - pulls.keys():
            self._sources.pop(location).stop()
        for location, pull in pulls.items():
            if location not in self._sources:
                self._sources[location] = _Source(pull, is_watched=self._is_watching)
                self._sources[location].start(Stamp.load(), config)
            self._sources[location].pull = pull

    def merge(self, writer: Writer, config: Config) -> int:
        """Store what has arrived, and return how many events were new or changed."""
        before = self.total.events
        for source in self._sources.values():
            source.take_turn(writer, config, self.total)
        return self.total.events - before

    def problems(self) -> list[str]:
        sources = self._sources.items()
        return [f"pulling from {place}: {each.problem}" for place, each in sources if each.problem]

    def take_warnings(self) -> list[str]:
        """Return the problems, and a warning about the rows skipped since the last time."""
        skipped, self._reported = self.total.malformed - self._reported, self.total.malformed
        warning = f"skipped {skipped:,} malformed row(s) of other machines."
        return self.problems() + [warning] * bool(skipped)

    @contextmanager
    def during_a_sync(self) -> Generator[None]:
        """Give up the downloads after the block, unless this process goes on watching."""
        try:
            yield
        finally:
            if not self._is_watching:
                self.close()

    def wait_for_more(self) -> bool:
        """Wait until another round has something to do. Return False if nothing is under way.

        A watching process does not wait, but asks `has_news` between its rounds.
        """
        if self._is_watching:
            return False
        while downloads := [each.download for each in self._sources.values() if each.download]:
            if any(each.ready or each.is_over or each.is_stalled for each in downloads):
                return True
            time.sleep(_NAP_SECONDS)
        return False

    def has_news(self) -> bool:
        """List the locations now and then, and return whether a round has something to do."""
        with suppress(BeaconError):  # The next round meets the same error, and reports it.
            return sum(map(self._has_news, self._sources.values())) > 0
        return False

    def _has_news(self, source: _Source) -> bool:
        if not (download := source.download):
            if time.monotonic() >= source.list_at:
                source.start(Stamp.load(), load_config())
            return False
        if download.is_over or download.is_stalled:
            progress = PullProgress.load(source.pull, Stamp.load().epoch, load_config().capture)
            if download.is_over:
                _note_listing(download, progress)
            else:
                progress.error = _STALLED
            if progress.problem() != source.problem:
                return True
            if download.is_over:
                source.stop()
        return bool(download.ready)

    def close(self) -> None:
        for source in self._sources.values():
            source.stop()


def _note_listing(download: Download, progress: PullProgress) -> None:
    """Record a finished download's errors, and forget the files that are no longer there."""
    progress.error = download.error
    if (listed := download.listed) is None:
        return
    if progress.read and not listed:
        progress.error = progress.error or _EMPTIED
        return
    progress.failed |= {key: (listed[key], cause) for key, cause in download.failed.items()}
    for files in (progress.read, progress.failed, progress.unplaced):
        for key in files.keys() - listed.keys():
            del files[key]


def _has_arrived(download: Download, deadline: float) -> bool:
    """Return whether a file is ready, after waiting for one until `deadline`."""
    while download.is_alive() and not download.ready and time.monotonic() < deadline:
        download.join(_NAP_SECONDS)
    return bool(download.ready)

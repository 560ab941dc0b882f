"""The `parquet` destination.

For each batch, it writes a file for each page of events, and then one for each other table that
has rows. The store is closed before a file is written.
"""

# The annotations of Polars name NumPy, which is not installed.
# pyright: reportUnknownMemberType=false

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import NamedTemporaryFile

import polars as pl

from ...core.config.destinations import ParquetForward
from ...core.errors import BeaconError, reason
from ...core.fs.atomic import scratch_suffix
from ...core.fs.layout import state_folder
from ...core.fs.state import CacheFile, load_state, save_state
from ...core.model.times import now
from ...store import reading
from ...store.change_feed import Span
from ...store.database import store_id_of
from ...store.paging import revision_ranges
from ..checkpoints import checkpoint_path
from ..protocol import Sent, SpanDestination, Unavailable
from ..shutdown import allowing_exit
from ..strip_text import DROPPED
from .batch_frames import read_events, read_summaries
from .layout import Denied, machine_folder, new_name
from .locations import open_location
from .sent_costs import SentCosts

_PAGE_REVISIONS = 20_000
# Summing up sessions and costs reads much of the store, so it is done once for several pages.
_BATCH_REVISIONS = 200_000
_COSTS_DENIED = (
    "the bucket refuses the costs of calls, and has everything else. Allow this machine to write "
    "under v1/costs/."
)


class _LastWritten(CacheFile, kw_only=True):
    """The `written_at` of this destination's latest file."""

    version: int = 1
    at: datetime | None = None


def open_destination(forward: ParquetForward) -> SpanDestination:
    return ParquetDestination(forward)


class ParquetDestination:
    """A folder or a bucket that receives this machine's rows."""

    def __init__(self, forward: ParquetForward) -> None:
        self._location = open_location(forward.location)
        self._keeps_text = forward.retention == "full"
        self._last_written = checkpoint_path(forward).with_suffix(".written")
        self._costs = SentCosts(checkpoint_path(forward).with_suffix(".costs"))
        self._costs_denied = checkpoint_path(forward).with_suffix(".costs-denied")

    def send(self, span: Span, *, is_hurried: bool) -> Sent:
        until, has_rows = span.after, False
        span = span._replace(until=min(span.until, span.after + _BATCH_REVISIONS))
        try:
            for until, store_id, events in self._pages(span):
                has_rows |= self._write({"events": events}, store_id, until)
                del events  # The next page needs its memory.
                if is_hurried:
                    break
            with reading() as store:
                store_id = store_id_of(store)
                tables = read_summaries(
                    store, span._replace(until=until), self._costs, keeps_text=self._keeps_text
                )
            costs = tables.pop("costs")
            has_rows |= self._write(tables, store_id, until)
            warning = self._send_costs(costs, store_id, until)
        except pl.exceptions.PolarsError as error:
            raise Unavailable(f"cannot make a Parquet file: {reason(error)}") from error
        return Sent(until, has_rows, warning)

    def _send_costs(self, costs: pl.DataFrame, store_id: str, revision: int) -> str | None:
        """Send the costs, and return a warning if the bucket's policy does not allow them.

        A policy may list the other tables one by one. That must not hold up their rows.
        """
        try:
            has_rows = self._write({"costs": costs}, store_id, revision)
        except Denied:
            self._costs_denied.touch(0o600)
        else:
            if has_rows and self._costs_denied.exists():
                self._costs.forget()
                self._costs_denied.unlink()
                return None
        self._costs.save()
        return _COSTS_DENIED if self._costs_denied.exists() else None

    def probe(self) -> None:
        with reading() as store:
            store_id = store_id_of(store)
        # Query engines ignore a name that starts with an underscore.
        key = f"{machine_folder('events', store_id)}/_probe"
        with NamedTemporaryFile(dir=state_folder(), suffix=scratch_suffix()) as empty:
            self._location.put(key, Path(empty.name))
        with suppress(BeaconError):  # A machine need not be allowed to delete.
            self._location.delete([key])

    def close(self) -> None:
        """Do nothing, since nothing stays open between batches."""

    def _pages(self, span: Span) -> Iterator[tuple[int, str, pl.DataFrame]]:
        """Yield each page's last revision, the store's id, and the page's events."""
        after, store_id = span.after, None
        ranges: list[tuple[int, int]] = []
        while after < span.until:
            with reading() as store:
                # Each thread would hold 2,048 rows of text.
                store.run("SET threads = 1")
                # A restore may have replaced the store since the last page.
                if not ranges or store_id != store_id_of(store):
                    until = min(after + _PAGE_REVISIONS, span.until, store.revision)
                    unread = () if self._keeps_text else DROPPED["events"]
                    ranges = revision_ranges(store, after, until, unread)
                if not ranges:
                    return
                page, store_id = Span(*ranges.pop(0), span.condition), store_id_of(store)
                loaded = [read_events(store, page, keeps_text=self._keeps_text)]
            after = page.until
            yield after, store_id, loaded.pop()

    def _write(self, tables: dict[str, pl.DataFrame], store_id: str, revision: int) -> bool:
        """Write a file for each table that has rows, and return whether there was one."""
        if all(rows.is_empty() for rows in tables.values()):
            return False
        moment = now()
        written_at = self._next_write_time(moment).replace(tzinfo=None)
        for table, rows in tables.items():
            if rows.is_empty():
                continue
            folder = f"{machine_folder(table, store_id)}/day={moment.date()}"
            with NamedTemporaryFile(dir=state_folder(), suffix=scratch_suffix()) as file:
                rows.with_columns(
                    pl.col("revision").fill_null(revision),
                    store_id=pl.lit(store_id),
                    written_at=pl.lit(written_at),
                ).write_parquet(file.file, compression="zstd")
                file.flush()
                with allowing_exit():
                    self._location.put(f"{folder}/{new_name(moment)}", Path(file.name))
        return True

    def _next_write_time(self, moment: datetime) -> datetime:
        """Return a time after the last file's, even if the clock was set back.

        Readers take the copy of a row that was written last.
        """
        if last := load_state(self._last_written, _LastWritten).at:
            moment = max(moment, last + timedelta(microseconds=1))
        save_state(self._last_written, _LastWritten(at=moment))
        return moment

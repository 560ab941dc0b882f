"""Remembers which cost a destination has for each model call, so that only changes are sent.

A call's cost can change while its event does not: by new prices, or by a total that the runtime
records later. The file holds only hashes. If it is lost, every cost is sent again.
"""

# The annotations of Polars name NumPy, which is not installed.
# pyright: reportUnknownMemberType=false

from io import BytesIO
from pathlib import Path

import polars as pl

from ...core import log
from ...core.fs.atomic import write_atomically
from ...store.change_feed import Span
from ...store.database import Database
from ...store.frames import read_frame
from ...store.pricing import prices_hash

_HASHES = {"call": pl.UInt64, "cost": pl.UInt64}


class SentCosts:
    """The costs that one destination has received, and the prices that they came from."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._prices, self._sent = "", pl.DataFrame(schema=_HASHES)
        self._is_saved = True

    def changed(self, store: Database, span: Span) -> pl.DataFrame:
        """Return the costs of the span's calls, and of earlier ones whose cost has changed."""
        old_prices, sent = self._load() if span.after else ("", pl.DataFrame(schema=_HASHES))
        self._prices = prices_hash(store)
        is_repriced = self._prices != old_prices
        costs = read_frame(store, span.costs(of_every_session=is_repriced))
        known = costs.join(sent, on=["call", "cost"], how="semi")["call"]
        changed = costs.filter(pl.col("is_new") | ~pl.col("call").is_in(known.implode()))
        self._sent = pl.concat(
            [sent.join(changed, on="call", how="anti"), changed.select(_HASHES.keys())]
        )
        self._is_saved = changed.is_empty() and not is_repriced
        return changed

    def save(self) -> None:
        """Record that the destination has what `changed` last returned."""
        if not self._is_saved:
            content, notes = BytesIO(), {"prices": self._prices}
            self._sent.write_parquet(content, compression="uncompressed", metadata=notes)
            write_atomically(self._path, content.getvalue())

    def forget(self) -> None:
        """Make the next batch send every cost."""
        self._path.unlink(missing_ok=True)

    def _load(self) -> tuple[str, pl.DataFrame]:
        try:
            content = self._path.read_bytes()
            sent = pl.read_parquet(content, schema=_HASHES)
            return pl.read_parquet_metadata(content)["prices"], sent
        except (OSError, KeyError, pl.exceptions.PolarsError) as error:
            log.failure(f"cannot read {self._path}, so every cost is sent", error)
            return "", pl.DataFrame(schema=_HASHES)

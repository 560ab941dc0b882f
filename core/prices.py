"""A model's rates: the user's own, or else those that genai-prices ships. Never the network."""

import os
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from importlib.util import find_spec
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import msgspec

from .config import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_NO_LIMIT = 2**62
_LIBRARY_NAMES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
}


class Rates(msgspec.Struct, kw_only=True):
    """Dollars per million tokens, for calls of some dates and some sizes. None is unknown."""

    model: str
    valid_from: date = date.min
    valid_until: date = date.max
    above_tokens: int = -1
    up_to_tokens: int = _NO_LIMIT
    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None

    def __post_init__(self) -> None:
        if self.cache_read is None:
            self.cache_read = self.input
        if self.cache_write is None:
            self.cache_write = self.input
        if self.cache_write_1h is None:
            self.cache_write_1h = self.cache_write


def price_list_edition(overrides: Mapping[str, Price]) -> str:
    """Changes when any rate may have, and is found without the library's slow import."""
    spec = find_spec("genai_prices")
    installed = os.stat(spec.origin).st_mtime_ns if spec and spec.origin else 0
    return f"{installed} {msgspec.json.encode(overrides).decode()}"


def rates_of(model: str, overrides: Mapping[str, Price]) -> list[Rates]:
    """Rows that cover every date and size between them, each once."""
    for name, price in overrides.items():
        if name.rpartition("/")[2].lower() == model:
            return [Rates(model=model, **msgspec.structs.asdict(price))]
    known = _lookup(model)
    return list(_library_rates(model, known)) if known else [Rates(model=model)]


def context_window(model: str) -> int | None:
    known = _lookup(model)
    return known.context_window if known else None


def _lookup(model: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider_model(model, None, None, None)[1]
    except LookupError:
        return None


def _library_rates(model: str, known: "ModelInfo") -> Iterator[Rates]:
    periods = known.prices if isinstance(known.prices, list) else []
    changes = {getattr(period.constraint, "start_date", date.min) for period in periods}
    for start, end in pairwise(sorted({date.min, *changes, date.max})):
        # A few providers charge by the time of day; their rate at noon stands for all of it.
        listed = known.get_prices(datetime(start.year, start.month, start.day, 12, tzinfo=UTC))
        prices = {ours: vars(listed).get(theirs) for ours, theirs in _LIBRARY_NAMES.items()}
        steps = {tier.start for price in prices.values() for tier in getattr(price, "tiers", ())}
        for above, up_to in pairwise(sorted({-1, *steps, _NO_LIMIT})):
            yield Rates(
                model=model,
                valid_from=start,
                valid_until=end,
                above_tokens=above,
                up_to_tokens=up_to,
                **{name: _rate_above(price, above) for name, price in prices.items()},
            )


def _rate_above(price: Any, tokens: int) -> float | None:
    if price is None:
        return None
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= tokens]
    return float(reached[-1] if reached else getattr(price, "base", price))

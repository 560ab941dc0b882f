"""Looks up a model's rates in the config, or else in genai-prices. It never uses the network."""

import os
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from importlib.util import find_spec
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from .. import log
from ..config.settings import Price
from .model_names import listed_model, plain_name

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, PriceVariant

STANDARD_TIER = ""

_RULES_VERSION = 2
"""Raise this when the same price list gives other rates, so that stores are priced again."""
_NO_LIMIT = 2**62
_LIBRARY_NAMES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
    "web_search": "web_searches_kcount",
}
_TIER_SETTINGS = frozenset(("speed", "service_tier", "processing"))


class Rates(msgspec.Struct, kw_only=True):
    """A model's dollars per million tokens, for one tier and one range of dates and sizes.

    None means that a rate is unknown. `web_search` is per thousand searches.
    """

    model: str
    source: Literal["config", "list", "none"] = "none"
    service_tier: str = STANDARD_TIER
    valid_from: date = date.min
    valid_until: date = date.max
    above_tokens: int = -1
    up_to_tokens: int = _NO_LIMIT
    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None
    web_search: float | None = None

    def __post_init__(self) -> None:
        if self.cache_read is None:
            self.cache_read = self.input
        if self.cache_write is None:
            self.cache_write = self.input
        if self.cache_write_1h is None:
            self.cache_write_1h = self.cache_write


def price_list_edition(overrides: Mapping[str, Price]) -> str:
    """Return a text that changes when any rate may have, without the library's slow import."""
    spec = find_spec("genai_prices")
    installed = os.stat(spec.origin).st_mtime_ns if spec and spec.origin else 0
    return f"{_RULES_VERSION} {installed} {msgspec.json.encode(overrides).decode()}"


def rates_of(model: str, overrides: Mapping[str, Price]) -> list[Rates]:
    """Return rows that cover every date and size once, for each tier that has a price.

    The user's own price is a single row, which stands for every tier.
    """
    configured = {name.rpartition("/")[2].lower(): price for name, price in overrides.items()}
    if price := configured.get(model) or configured.get(plain_name(model)):
        return [Rates(model=model, source="config", **msgspec.structs.asdict(price))]
    if not (known := listed_model(model)):
        log.debug("no price is known for the model %s", model)
        return [Rates(model=model)]
    tiers = _tiers(known)
    rows = [row for tier in tiers for row in _listed_rates(model, known, tier, tiers[tier])]
    return rows if "fast" in tiers else rows + _unlisted_fast_rates(model, known, rows[0])


def context_window(model: str) -> int | None:
    known = listed_model(model)
    return known.context_window if known else None


def _tiers(known: "ModelInfo") -> dict[str, list["PriceVariant"]]:
    """Return the model's tiers, each with the variants of its price over time."""
    tiers: dict[str, list[PriceVariant]] = {STANDARD_TIER: []}
    for variant in known.price_variants or ():
        (setting, tier), *other_conditions = variant.when.items()
        if setting in _TIER_SETTINGS and tier != "default" and not other_conditions:
            tiers.setdefault(tier, []).append(variant)
    return tiers


def _listed_rates(
    model: str, known: "ModelInfo", tier: str, variants: list["PriceVariant"]
) -> Iterator[Rates]:
    """Yield one tier's rates for each period, and each range of request sizes, in the list."""
    periods = known.prices if isinstance(known.prices, list) else []
    first_listed = min((_start(variant.constraint) for variant in variants), default=date.min)
    changes = {_start(each.constraint) for each in (*periods, *variants)}
    for start, end in pairwise(sorted({date.min, *changes, date.max})):
        # The list dates a tier from the day it was added, though the tier was sold before. On
        # earlier days it keeps its first ratio to the standard price.
        listed_on = max(start, first_listed)
        of_tier = known.get_prices(_noon(listed_on), variants[0].when if variants else None)
        standard, standard_when_listed = (known.get_prices(_noon(d)) for d in (start, listed_on))
        for above, up_to in _size_ranges(of_tier, standard, standard_when_listed):
            rates: dict[str, Any] = {}
            for ours, theirs in _LIBRARY_NAMES.items():
                rate, then, later = (
                    _rate_above(vars(prices).get(theirs), above)
                    for prices in (of_tier, standard, standard_when_listed)
                )
                rates[ours] = rate * (then / later) if rate and then and later else rate
            yield Rates(
                model=model,
                source="list",
                service_tier=tier,
                valid_from=start,
                valid_until=end,
                above_tokens=above,
                up_to_tokens=up_to,
                **rates,
            )


def _unlisted_fast_rates(model: str, known: "ModelInfo", standard: Rates) -> list[Rates]:
    """Return the fast tier of an older Claude model, which the list has only as another model.

    That entry lacks some rates. Anthropic raised them all by one factor, for requests of any size.
    """
    fast = listed_model(f"{known.id}-fast") if known.id.startswith("claude") else None
    fast_input = fast and _rate_above(vars(fast.get_prices(_noon(date.max))).get("input_mtok"), 0)
    if not fast_input or not standard.input:
        return []
    rates: dict[str, Any] = {
        name: getattr(standard, name) * fast_input / standard.input
        for name in _LIBRARY_NAMES
        if name != "web_search"
    }
    searches = standard.web_search
    return [Rates(model=model, source="list", service_tier="fast", web_search=searches, **rates)]


def _start(constraint: object) -> date:
    return getattr(constraint, "start_date", date.min)


def _noon(day: date) -> datetime:
    """Return the day's noon, whose rate stands for the day where prices vary by the hour."""
    return datetime(day.year, day.month, day.day, 12, tzinfo=UTC)


def _size_ranges(*price_sets: "ModelPrice") -> Iterator[tuple[int, int]]:
    """Split the sizes of a request wherever a long-context rate begins."""
    prices = (vars(each).get(name) for each in price_sets for name in _LIBRARY_NAMES.values())
    steps = {step.start for price in prices for step in getattr(price, "tiers", ())}
    return pairwise(sorted({-1, *steps, _NO_LIMIT}))


def _rate_above(price: Any, tokens: int) -> float | None:
    """Return the rate for requests of more than `tokens` tokens."""
    if price is None:
        return None
    reached = [step.price for step in getattr(price, "tiers", ()) if step.start <= tokens]
    return float(reached[-1] if reached else getattr(price, "base", price))

"""Estimates the cost of moving a session in each carry mode, and the cost of staying in it."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date

import msgspec

from ...core.config.settings import Carry
from ...core.model import event as ev
from ...core.model.event import Event
from ...core.model.prices import STANDARD_TIER, Rates
from .document import Brief

_BYTES_PER_TOKEN = 4

RatesFor = Callable[[str], Sequence[Rates]]


class Mode(msgspec.Struct):
    """The size and the cost of the brief in one carry mode."""

    carry: Carry
    bytes: int
    tokens: int
    cost_usd: float | None
    """The cost of reading it once at the plain input rate, since a new session's cache is cold."""
    exceeds_window: bool


class Spread(msgspec.Struct):
    """The 10th, 50th and 90th percentiles of a cost."""

    low: float
    typical: float
    high: float


class Stay(msgspec.Struct, omit_defaults=True):
    """The cost of going on in the same session."""

    model: str
    context_tokens: int
    next_message_usd: Spread | None = None
    warm_cache_usd: float | None = None
    """What each call saves while the provider still has the context cached. A move gives it up."""


def priced_modes(
    briefs: Mapping[Carry, Brief], rates: Sequence[Rates], window: int | None, today: date
) -> list[Mode]:
    modes: list[Mode] = []
    for carry, brief in briefs.items():
        size = len(brief.text.encode())
        tokens = math.ceil(size / _BYTES_PER_TOKEN)
        rate = _applicable_rates(rates, tokens, today).input
        cost = None if rate is None else round(tokens * rate / 1e6, 6)
        modes.append(Mode(carry, size, tokens, cost, bool(window and tokens > window)))
    return modes


def cost_of_staying(events: Sequence[Event], rates_for: RatesFor, today: date) -> Stay | None:
    """Price each of the session's turns again, as if it began from today's context."""
    turns: list[list[Event]] = [[]]
    for event in events:
        if event.action == ev.PROMPT:
            turns.append([])
        elif event.action == ev.USAGE and event.model and _is_main_call(event):
            turns[-1].append(event)
    # What comes before any prompt is a request on the side, such as a compaction's.
    turns = [turn for turn in turns[1:] if turn]
    if not turns:
        return None
    last = turns[-1][-1]
    context = _context_tokens(last) + (last.output_tokens or 0)
    stay = Stay(last.model or "", context)
    rates = _applicable_rates(rates_for(stay.model), context, today, last.service_tier)
    if rates.input is None or rates.output is None:
        return stay
    is_cached = bool(last.cache_read_tokens or last.cache_write_tokens)
    reread_rate = (rates.cache_read or 0) if is_cached else rates.input
    add_rate = (rates.cache_write or 0) if last.cache_write_tokens else rates.input
    costs = sorted(
        _cost_of_turn(turn, context, reread_rate, add_rate, rates.output) for turn in turns
    )
    stay.next_message_usd = Spread(*(costs[round(at * (len(costs) - 1))] for at in (0.1, 0.5, 0.9)))
    if is_cached and reread_rate < rates.input:
        stay.warm_cache_usd = round(context * (rates.input - reread_rate) / 1e6, 6)
    return stay


def _cost_of_turn(
    turn: list[Event], context: int, reread_rate: float, add_rate: float, output_rate: float
) -> float:
    """Return what the turn's calls would cost if the context held `context` tokens at its start."""
    cost = 0.0
    before = _context_tokens(turn[0])
    for call in turn:
        added = max(_context_tokens(call) - before, 0)
        cost += context * reread_rate + added * add_rate + (call.output_tokens or 0) * output_rate
        context, before = context + added, _context_tokens(call)
    return round(cost / 1e6, 6)


def _is_main_call(call: Event) -> bool:
    """Return whether the call shows the context's size. Totals and advisors' calls do not."""
    return not call.is_total and not (call.attributes or {}).get("is_advisor")


def _context_tokens(call: Event) -> int:
    return sum(n or 0 for n in (call.input_tokens, call.cache_read_tokens, call.cache_write_tokens))


def _applicable_rates(
    rates: Sequence[Rates], tokens: int, today: date, tier: str | None = None
) -> Rates:
    """Return the rates for this size, day and tier, or empty rates if none is known."""
    covering = (
        row
        for row in rates
        if (row.source == "config" or row.service_tier == (tier or STANDARD_TIER))
        and row.valid_from <= today < row.valid_until
        and row.above_tokens < tokens <= row.up_to_tokens
    )
    return next(covering, Rates(model=""))

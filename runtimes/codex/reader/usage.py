"""Counts each model call's tokens once, from two record types that repeat them."""

import msgspec

from ....core.model.decoding import Json, as_int, as_object
from ...base.recorder import Recorder
from ..tools import record_usage
from .records import Payload

_FIELDS = (
    "input_tokens",
    "cached_input_tokens",
    "cache_write_input_tokens",
    "output_tokens",
    "reasoning_output_tokens",
)

TokenCounts = tuple[int, ...]


class UsageCounter(msgspec.Struct, omit_defaults=True):
    """The latest token counts, by which a repeated count is recognised."""

    total: TokenCounts = ()
    """The running total as `token_count` last gave it."""
    last: TokenCounts = ()
    unmatched_key: str | None = None
    """The row of a `token_count` whose `token_usage_record` may be still to come."""
    recorded_turn: str | None = None
    calls: int = 0
    service_tier: str | None = None

    def on_record(self, out: Recorder, payload: Payload) -> None:
        """Record a `token_usage_record`, in the row of its `token_count` if that came first."""
        counts = _counts_in(as_object(payload.usage))
        self.calls += 1
        key = str(payload.response_id or f"record {self.calls}")
        out.use_model(payload.model)
        row = (counts == self.last and self.unmatched_key) or key
        record_usage(out, row, key, counts, payload.service_tier or self.service_tier)
        self.last, self.unmatched_key, self.recorded_turn = counts, None, out.context.turn_id or ""

    def on_count(self, out: Recorder, payload: Payload, *, is_own: bool) -> None:
        """Record a `token_count`, unless it is a repeat. `is_own` is false for copied history."""
        info = as_object(payload.info)
        total = _counts_in(as_object(info.get("total_token_usage")))
        if not info or (any(total) and total == self.total):
            return
        before, self.total = self.total or (0,) * len(total), total if any(total) else self.total
        if not is_own or self.recorded_turn == (out.context.turn_id or ""):
            return
        if last := as_object(info.get("last_token_usage")):
            if not any(total) and _counts_in(last) == self.last:
                return
            self.last = _counts_in(last)
        elif total[0] < before[0]:
            # The total began again from zero, as it does when older releases resume a session.
            self.last = total
        else:
            self.last = tuple(now - then for now, then in zip(total, before, strict=True))
        self.calls += 1
        self.unmatched_key = f"count {self.calls} {total}"
        record_usage(out, self.unmatched_key, None, self.last, self.service_tier, is_total=not last)


def _counts_in(usage: Json) -> TokenCounts:
    return tuple([as_int(count) or 0 if count else 0 for count in map(usage.get, _FIELDS)])

"""Count each of Copilot's tokens exactly once.

Releases differ in what they write: a usage record for each call, or else each reply's output count
and, at a clean exit, totals for each model. Those totals go on after a resume in some releases and
restart in others. A stored row cannot be deleted, so a total holds only what no reply has counted.
"""

from operator import add, sub
from typing import NamedTuple

import msgspec

from ....core.model.decoding import Json, as_int, as_object, as_text
from ...base.recorder import Recorder

_NANO_CREDITS_IN_A_DOLLAR = 1e11


class Counts(NamedTuple):
    input: int = 0
    """The input tokens, including the cached ones."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0
    requests: int = 0
    nano_credits: int = 0

    def plus(self, other: "Counts") -> "Counts":
        return Counts(*map(add, self, other))

    def minus(self, other: "Counts") -> "Counts":
        return Counts(*(max(count, 0) for count in map(sub, self, other)))


class Usage(msgspec.Struct, omit_defaults=True):
    """The token counts of one session, kept in its cursor. Each dictionary is keyed by model."""

    has_records: bool = False
    last_reply: tuple[str | None, int] | None = None
    """The call id and the output count of a reply whose usage record may still follow."""
    replies: dict[str, Counts] = {}
    """The replies since the last exit or resume."""
    unsettled: dict[str, int] = {}
    """The output of the runs that ended without writing totals."""
    totals: dict[str, Counts] = {}
    """The totals as the last exit gave them."""
    remainders: dict[str, Counts] = {}
    """The part of all the totals so far that no reply has counted. Each is one growing row."""

    def count_reply(self, out: Recorder, key: str, reply: Json) -> None:
        """Record a reply's output tokens, unless this session has usage records."""
        if self.has_records:
            return
        output, model = _count(reply.get("outputTokens")), out.context.model or ""
        self.replies[model] = self.replies.get(model, Counts()).plus(
            Counts(output=output, requests=1)
        )
        self.last_reply = as_text(reply.get("apiCallId")), output
        out.usage(key, fresh=0, output=output)

    def count_record(self, out: Recorder, key: str, usage: Json) -> None:
        """Record a usage record, less the output that its reply has counted already."""
        counts = _counts_in(usage)
        if self.last_reply and self.last_reply[0] in (None, usage.get("apiCallId")):
            counts = counts.minus(Counts(output=self.last_reply[1]))
        self.has_records, self.last_reply = True, None
        out.use_model(usage.get("model"))
        _record(out, key, counts, usage)

    def begin_turn(self) -> None:
        self.last_reply = None

    def begin_run(self) -> None:
        """Note that the session was started or resumed."""
        for model, replies in self.replies.items():
            self.unsettled[model] = self.unsettled.get(model, 0) + replies.output
        self.replies, self.last_reply = {}, None

    def count_totals(self, out: Recorder, shutdown: Json, *, is_copy: bool) -> None:
        """Record the part of the totals at an exit that has not been counted yet."""
        metrics = as_object(shutdown.get("modelMetrics"))
        if self.has_records or not metrics:
            return
        totals = {name: _totals_in(as_object(given)) for name, given in metrics.items()}
        before = self.totals if self._totals_continue(totals) else {}
        for name, total in totals.items():
            out.use_model(name)
            rest = self._without_replies(out.context.model, total.minus(before.get(name, Counts())))
            if not is_copy:
                rest = self.remainders[name] = self.remainders.get(name, Counts()).plus(rest)
                usage = as_object(as_object(metrics[name]).get("usage"))
                _record(out, f"total {name}", rest, usage, is_total=True)
        self.totals, self.replies, self.unsettled, self.last_reply = totals, {}, {}, None

    def _totals_continue(self, totals: dict[str, Counts]) -> bool:
        """Return whether the new totals include the last ones, and did not restart at zero."""
        if any(any(old.minus(totals.get(name, Counts()))[:4]) for name, old in self.totals.items()):
            return False
        # Both are possible, so take the one that comes nearer to what this run's replies show.
        new, old, run = map(_sum_of, (totals, self.totals, self.replies))
        if run.output:
            return abs(new.output - old.output - run.output) <= abs(new.output - run.output)
        return abs(new.requests - old.requests - run.requests) <= abs(new.requests - run.requests)

    def _without_replies(self, model: str | None, added: Counts) -> Counts:
        """Subtract the output that replies have counted already."""
        rest = added.minus(Counts(output=self.replies.get(model or "", Counts()).output))
        unsettled = self.unsettled.get(model or "", 0)
        return rest.minus(Counts(output=unsettled)) if rest.output >= unsettled else rest


def count_compaction(out: Recorder, key: str, compaction: Json) -> None:
    """Record the call that wrote a summary, which is in no usage record and in no total."""
    usage, model = as_object(compaction.get("compactionTokensUsed")), out.context.model
    credits = _count(as_object(usage.get("copilotUsage")).get("totalNanoAiu"))
    out.use_model(usage.get("model"))
    _record(out, key, _counts_in(usage)._replace(nano_credits=credits), usage)
    out.context.model = model


def _record(out: Recorder, key: str, counts: Counts, usage: Json, is_total: bool = False) -> None:
    out.usage(
        key,
        fresh=counts.input - counts.cache_read - counts.cache_write,
        output=counts.output,
        cache_read=counts.cache_read,
        cache_write=counts.cache_write,
        reasoning=counts.reasoning if "reasoningTokens" in usage else None,
        is_total=is_total,
        cost=counts.nano_credits / _NANO_CREDITS_IN_A_DOLLAR,
    )


def _count(value: object) -> int:
    return max(as_int(value) or 0, 0)


def _counts_in(usage: Json) -> Counts:
    names = ("input", "output", "cacheRead", "cacheWrite", "reasoning")
    return Counts(*(_count(usage.get(f"{name}Tokens")) for name in names))


def _totals_in(metrics: Json) -> Counts:
    return _counts_in(as_object(metrics.get("usage")))._replace(
        requests=_count(as_object(metrics.get("requests")).get("count")),
        nano_credits=_count(metrics.get("totalNanoAiu")),
    )


def _sum_of(by_model: dict[str, Counts]) -> Counts:
    return Counts(*map(sum, zip(*by_model.values(), strict=True)))

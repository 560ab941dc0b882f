"""Records Claude Code's token counts, and the costs that it computed itself."""

from collections import Counter, defaultdict

from ....core.model import event as ev
from ....core.model.decoding import Json, as_dollars, as_int, as_list, as_object, as_text
from ....core.model.model_names import plain_name
from ...base.recorder import Recorder
from .records import Record

_COUNTS_IN_A_TOTAL = {
    "input": "inputTokens",
    "output": "outputTokens",
    "cache_read": "cacheReadInputTokens",
    "cache_write": "cacheCreationInputTokens",
    "cache_write_1h": "cacheCreationEphemeral1hInputTokens",
}
_CACHE_READ_WEIGHTS = (0.1, 0.05, 0.025)
"""What Anthropic's models charge for a cached token, as a share of their input rate."""


def record_usage(out: Recorder, key: str, request_id: str | None, usage: Json) -> None:
    """Record the tokens of one request, and of each advisor that it consulted.

    The request's own counts are the sum of its `message` iterations. Of the other kinds, Claude
    Code charges only for an advisor's.
    """
    region = usage.get("inference_geo")
    if not usage.get("iterations"):
        _record_call(out, key, request_id, usage, region, is_total=False)
        return
    iterations = [as_object(each) for each in as_list(usage.get("iterations"))]
    kinds = [each.get("type") for each in iterations]
    _record_call(out, key, request_id, usage, region, is_total=kinds.count("message") > 1)
    own_model = out.context.model
    advice = (each for each in iterations if each.get("type") == "advisor_message")
    for number, call in enumerate(advice):
        out.context.model = None
        out.use_model(call.get("model"))
        recorded = len(out.items)
        _record_call(out, f"{key}:advisor:{number}", None, call, region, is_total=False)
        for item in out.items[recorded:]:
            if isinstance(item, ev.Event):
                item.attributes = {"is_advisor": True}
    out.context.model = own_model


def has_extras(usage: Json) -> bool:
    """Return whether a reply paid for more than its tokens at the standard rates.

    Only a later line of the reply may say so, and that line need not have more output.
    """
    return bool(
        len(as_list(usage.get("iterations"))) > 1
        or _web_searches(usage)
        or _tier(usage)
        or usage.get("inference_geo") == "us"
    )


def _record_call(
    out: Recorder, key: str, request_id: str | None, usage: Json, region: object, *, is_total: bool
) -> None:
    out.usage(
        key,
        request_id,
        fresh=usage.get("input_tokens"),
        output=usage.get("output_tokens"),
        cache_read=usage.get("cache_read_input_tokens"),
        cache_write=usage.get("cache_creation_input_tokens"),
        cache_write_1h=as_object(usage.get("cache_creation")).get("ephemeral_1h_input_tokens"),
        reasoning=as_object(usage.get("output_tokens_details")).get("thinking_tokens"),
        service_tier=_tier(usage),
        inference_geo=region,
        web_searches=_web_searches(usage),
        is_total=is_total,
    )


def _tier(usage: Json) -> str | None:
    """Return the speed or the service tier, if it changes the price."""
    speed, tier = as_text(usage.get("speed")), as_text(usage.get("service_tier"))
    if speed and speed != "standard":
        return speed
    # Anthropic's `priority` is reserved capacity, which Claude Code counts at the standard rates.
    return None if tier in ("standard", "priority") else tier


def _web_searches(usage: Json) -> object:
    return as_object(usage.get("server_tool_use")).get("web_search_requests")


def record_cost_state(out: Recorder, record: Record) -> None:
    """Record the running total of each model, which Claude Code writes when it exits.

    The totals are stored as they are. `recorded_rates` in `store/sql/costs.sql` divides
    them among the calls, which may be in files that have not been read yet.
    """
    is_own = record.session_id in (None, out.context.session_id) and out.context.model
    # With that flag, Claude Code has priced a model that it does not know like its default one.
    if not is_own or record.has_unknown_model_cost:
        return
    started = as_int(record.start_time) or 0
    for model, (dollars, counts) in _totals_by_model(record).items():
        attributes = {
            "running_total_usd": dollars,
            "started_ms": started,
            "cache_read_weight": _cache_read_weight(dollars, counts),
            **counts,
        }
        key = f"{started}:{model}:{counts.total()}:{dollars}"
        out.add(ev.RUNNING_COST, key, attributes=attributes).model = model


def _totals_by_model(record: Record) -> dict[str, tuple[float, Counter[str]]]:
    """Add up the totals of names such as `x` and `x[1m]`, whose replies all name the model `x`."""
    dollars: dict[str, float] = defaultdict(float)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, given in as_object(record.model_usage).items():
        model, total = plain_name(name), as_object(given)
        if cost := as_dollars(total.get("costUSD")):
            dollars[model] += cost
            for column, field in _COUNTS_IN_A_TOTAL.items():
                counts[model][column] += max(as_int(total.get(field)) or 0, 0)
    return {model: (dollars[model], counts[model]) for model in dollars}


def _cache_read_weight(dollars: float, counts: Counter[str]) -> float:
    """Return the weight with which the total implies an input rate of whole cents per million.

    The other kinds of token have the same weights on every model, as in `internal.weight`.
    """
    others = (
        counts["input"]
        + 5 * counts["output"]
        + 1.25 * counts["cache_write"]
        + 0.75 * counts["cache_write_1h"]
    )
    for weight in _CACHE_READ_WEIGHTS:
        cents = dollars * 1e8 / (others + weight * counts["cache_read"] or 1)
        if abs(cents - round(cents)) < 1e-6:
            return weight
    return _CACHE_READ_WEIGHTS[0]

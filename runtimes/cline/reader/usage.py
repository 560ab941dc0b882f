"""Record one model call's tokens, from whichever of three shapes Cline kept them in."""

from ....core.model.decoding import Json, as_int, as_object
from ...base.recorder import Recorder

_COUNTS_CACHE_APART = ("cline", "anthropic")
"""In an older task, these providers' input counts leave the cached tokens out."""


def record_usage(out: Recorder, key: str, message: Json, request: Json) -> None:
    metrics = as_object(message.get("metrics"))
    if "inputTokens" in metrics:
        given, names = (
            metrics,
            ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"),
        )
    elif "tokensIn" in request:
        given, names = request, ("tokensIn", "tokensOut", "cacheReads", "cacheWrites")
    else:
        given, names = as_object(metrics.get("tokens")), ("prompt", "completion", "cached", "")
    fresh, output, read, written = (as_int(given.get(name)) or 0 for name in names)
    provider = as_object(message.get("modelInfo")).get("providerId")
    # An input that is smaller than the cache counts cannot contain them.
    if provider not in _COUNTS_CACHE_APART and fresh >= read + written:
        fresh -= read + written
    cost = metrics.get("cost") or request.get("cost")
    out.usage(key, fresh=fresh, output=output, cache_read=read, cache_write=written, cost=cost)

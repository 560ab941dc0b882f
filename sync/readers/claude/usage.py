"""Claude Code's token counts, and the costs that it recorded itself."""

from ....core.decoding import Json, as_object
from ....core.recorder import Recorder
from .records import Record


def record_usage(out: Recorder, key: str, request_id: str | None, usage: Json) -> None:
    """Record the tokens of one request to the model."""
    out.usage(
        key,
        request_id,
        fresh=usage.get("input_tokens"),
        output=usage.get("output_tokens"),
        cache_read=usage.get("cache_read_input_tokens"),
        cache_write=usage.get("cache_creation_input_tokens"),
        cache_write_1h=as_object(usage.get("cache_creation")).get("ephemeral_1h_input_tokens"),
        reasoning=as_object(usage.get("output_tokens_details")).get("thinking_tokens"),
    )


def has_extras(usage: Json) -> bool:
    """Return whether a reply paid for more than its own tokens, such as an advisor or a search."""
    iterations = usage.get("iterations")
    searches = as_object(usage.get("server_tool_use")).get("web_search_requests")
    return bool(searches) or (isinstance(iterations, list) and iterations[1:] != [])


def record_cost_state(out: Recorder, record: Record) -> None:
    """Record the running totals that Claude Code writes when it exits."""

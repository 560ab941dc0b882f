"""Record what only Qwen Code's telemetry holds: failed model calls, and side calls' tokens."""

from ....core.model import event as ev
from ....core.model.decoding import Json, as_int, as_text
from ...base.recorder import Recorder


def record_telemetry(out: Recorder, key: str, event: Json) -> None:
    name = as_text(event.get("event.name")) or ""
    agent = as_text(event.get("subagent_name")) or ""
    prompt_id = as_text(event.get("prompt_id")) or ""
    # Compression and the agents that manage memory leave no reply that would carry their tokens.
    is_side_call = prompt_id.startswith("compress-") or agent.startswith("managed-")
    if name.endswith(".api_response") and is_side_call:
        _record_usage(out, key, event)
    elif name.endswith(".api_error") and not (is_side_call or agent or "side-query" in prompt_id):
        out.say(ev.ERROR, key, as_text(event.get("error_message") or event.get("error")))


def _record_usage(out: Recorder, key: str, event: Json) -> None:
    given, cached, output, thought, total = (
        as_int(event.get(f"{name}_token_count")) or 0
        for name in ("input", "cached_content", "output", "thoughts", "total")
    )
    output += thought if total == given + output + thought else 0
    model = out.context.model
    out.use_model(event.get("model"))
    out.usage(key, fresh=given - cached, output=output, cache_read=cached, reasoning=thought)
    out.context.model = model

"""The parts of the GenAI conventions that agents use in more than one way."""

import json

import pytest

from tests.ingest.otlp.test_mappers import NOON, SECOND, TOKENS, ask, pairs, request, send

TRACE = "ab" * 16


def span(operation, *more, parent="01" * 8, **attributes):
    return {
        "traceId": TRACE,
        "spanId": "02" * 8 if parent else "01" * 8,
        "parentSpanId": parent,
        "startTimeUnixNano": NOON,
        "endTimeUnixNano": NOON + SECOND,
        "attributes": [*pairs({"gen_ai.operation.name": operation, **attributes}), *more],
    }


def metric(name, *points):
    data = [
        {"attributes": pairs(attributes), "startTimeUnixNano": NOON, "asInt": value}
        for value, attributes in points
    ]
    return {"name": name, "sum": {"aggregationTemporality": 2, "dataPoints": data}}


CHAT = span("chat", **{"gen_ai.usage.input_tokens": 9})
ROOT = span("invoke_agent", parent="", **{"gen_ai.conversation.id": "c1"})


def test_a_structured_result_is_kept_as_json():
    result = {"kvlistValue": {"values": pairs({"stock": 3})}}
    send(
        request("traces", span("execute_tool", {"key": "gen_ai.tool.call.result", "value": result}))
    )
    ((output,),) = ask("SELECT output FROM facts WHERE action = 'tool.completed'")
    assert json.loads(output) == {"stock": 3}


def test_the_model_is_the_one_that_answered():
    models = {"gen_ai.request.model": "fast", "gen_ai.response.model": "gpt-5-mini"}
    send(request("traces", span("chat", **models, **{"gen_ai.usage.input_tokens": 9})))
    assert ask("SELECT model FROM facts") == [("gpt-5-mini",)]


def test_the_usage_counters_are_summed_over_modalities_and_outrank_the_older_metric():
    prefix, modality = "gen_ai.client.inference.usage.", "gen_ai.token.modality"
    send(
        request(
            "metrics",
            metric(f"{prefix}input_tokens", (70, {modality: "text"}), (30, {modality: "image"})),
            metric(f"{prefix}cache_read.input_tokens", (40, {})),
            metric(f"{prefix}output_tokens", (7, {})),
            metric("gen_ai.client.token.usage", (100, {"gen_ai.token.type": "input", "a": "b"})),
        )
    )
    assert ask(TOKENS) == [(60, 7, 40)]
    assert ask("SELECT is_total FROM facts") == [(True,)]


@pytest.mark.parametrize("bodies", ["cr", "c r", "r c", "c r c"])
def test_a_trace_is_one_session_in_whatever_order_its_spans_come(bodies):
    asked = {"gen_ai.prompt": "Count the stock."}
    spans = {
        "c": span("chat", **asked, **{"gen_ai.usage.input_tokens": 9}),
        "r": span("invoke_agent", parent="", **asked, **{"gen_ai.conversation.id": "c1"}),
    }
    for body in bodies.split():
        send(request("traces", *(spans[name] for name in body)))
        found = ask("SELECT session_id, title, prompts, input_tokens FROM sessions")
    assert found == [("c1", "Count the stock.", 1, 9)]
    assert ask("SELECT session_id FROM internal.sessions") == [("c1",)]

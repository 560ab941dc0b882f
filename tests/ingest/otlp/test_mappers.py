import json
from itertools import permutations
from pathlib import Path

import pytest

from beacon.core.fs import spool
from beacon.core.model.times import now
from beacon.ingest.otlp.decoding import check
from beacon.ingest.payloads import items_of
from beacon.runtimes.base.skip_counts import SkipCounts
from beacon.service import run_round
from beacon.store import reading

FIXTURES = Path(__file__).parents[2] / "fixtures/otlp"
TOKENS = """SELECT sum(input_tokens), sum(output_tokens), sum(cache_read_tokens) FROM facts"""
IN_TITLE_REQUEST = "starts_with(session_id, '01a2abda-733c')"
SECOND = 10**9
NOON = 1_800_000_000 * SECOND


def recorded(name):
    path = FIXTURES / name
    encoding = "json" if path.suffix == ".json" else "protobuf"
    return f"otlp {path.stem.rpartition('-')[2]} {encoding}", path.read_bytes()


def pairs(attributes):
    return [
        {"key": key, "value": {"stringValue" if isinstance(value, str) else "intValue": value}}
        for key, value in attributes.items()
    ]


def request(signal, *records, service="helpdesk"):
    title, members = {
        "logs": ("Logs", "logRecords"),
        "traces": ("Spans", "spans"),
        "metrics": ("Metrics", "metrics"),
    }[signal]
    resource = {"attributes": pairs({"service.name": service})}
    group = {"resource": resource, f"scope{title}": [{members: records}]}
    return f"otlp {signal} json", json.dumps({f"resource{title}": [group]}).encode()


def counter(total, second, **attributes):
    point = {
        "attributes": pairs({"gen_ai.token.type": "input", **attributes}),
        "startTimeUnixNano": NOON,
        "timeUnixNano": str(NOON + second * SECOND),
        "sum": total,
    }
    data = {"aggregationTemporality": 2, "dataPoints": [point]}
    return request("metrics", {"name": "gen_ai.client.token.usage", "histogram": data})


def send(*payloads):
    for payload in payloads:
        spool.put(*payload)
    assert run_round([]).warnings == []


def ask(sql):
    with reading() as database:
        return database.run(sql)


def test_claude_counts_once_over_three_signals_and_a_resend():
    logs, spans, metrics = map(
        recorded, ("claude-logs.pb", "claude-traces.pb", "claude-metrics.pb")
    )
    send(metrics)
    by_metrics = ask(TOKENS)
    assert by_metrics[0][:2] == (225, 650)
    for payload in (spans, logs):
        send(payload)
        assert ask(TOKENS) == by_metrics
        assert ask("SELECT prompts, commands, failed_commands, file_changes FROM sessions") == [
            (1, 3, 1, 2)
        ]
    before = ask("SELECT count(*), max(revision) FROM events")
    send(logs, spans, metrics)
    assert ask("SELECT count(*), max(revision) FROM events") == before


def test_slash_commands_and_notifications_are_not_prompts_and_a_refusal_is_kept():
    send(recorded("claude-background-logs.pb"))
    assert ask("SELECT prompt_text FROM events WHERE category = 'prompt' ORDER BY timestamp") == [
        ("Have a background agent list the docs.",),
        ("Now make a second stamp.",),
    ]
    assert ask("SELECT action FROM facts WHERE command = 'touch refused.txt' ORDER BY 1") == [
        ("approval.denied",),
        ("tool.failed",),
        ("tool.invoked",),
    ]


def test_codex_gives_a_link_and_exit_codes_and_its_title_request_is_no_session():
    send(recorded("codex-logs.pb"), recorded("codex-title-logs.pb"))
    assert ask("SELECT source_harness, collection_methods FROM handoffs") == [
        ("claude_code", ["otlp"])
    ]
    assert ask("SELECT input_tokens, output_tokens FROM sessions WHERE prompts") == [(31950, 918)]
    assert ask(f"SELECT bool_or(is_fact) FROM events WHERE {IN_TITLE_REQUEST}") == [(False,)]
    assert not ask(f"FROM sessions WHERE {IN_TITLE_REQUEST}")
    assert ask("SELECT command FROM facts WHERE exit_code = 3") == [("sh check.sh",)]


def test_geminis_two_token_metrics_count_once_and_without_the_cached_input():
    send(recorded("gemini-metrics.json"))
    assert ask(TOKENS) == [(6150, 195, 1350)]


@pytest.mark.parametrize("attributes", [{}, {"session.id": "s"}])
def test_a_running_total_counts_at_its_greatest_whatever_the_order(attributes):
    for total, second in ((100, 10), (250, 20), (250, 30), (100, 10)):
        send(counter(total, second, **attributes))
    assert ask(TOKENS) == [(250, 0, 0)]


@pytest.mark.parametrize("order", list(permutations(range(3)))[::5])
def test_an_instrumented_agent_is_a_session_whose_tokens_count_once(order):
    asked = [{"role": "user", "parts": [{"type": "text", "content": "Where is my order?"}]}]
    call = {
        "gen_ai.conversation.id": "c1",
        "gen_ai.input.messages": json.dumps(asked),
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.cache_read.input_tokens": 40,
        "gen_ai.usage.output_tokens": "7",
    }
    trace = {"traceId": "AB" * 16, "spanId": "01" * 8}
    timed = {"startTimeUnixNano": NOON, "endTimeUnixNano": NOON + SECOND, **trace}
    spans = [
        {"attributes": pairs({**call, "gen_ai.operation.name": operation}), **timed}
        for operation in ("chat", "invoke_agent")
    ]
    log = {"attributes": pairs(call), "timeUnixNano": NOON + SECOND, **trace}
    payloads = [request("traces", *spans), request("logs", log), counter(100, 60)]
    for index in order:
        send(payloads[index])
    assert ask(TOKENS) == [(60, 7, 40)]
    assert ask("SELECT harness, session_id, prompts FROM sessions") == [("helpdesk", "c1", 1)]


def test_a_bad_record_does_not_cost_its_batch_and_an_unknown_one_is_kept():
    kind, body = request("logs", {"timeUnixNano": "soon"}, 7, {"body": {"stringValue": "hello"}})
    tally = SkipCounts()
    (event,) = items_of(kind, body, now(), tally)
    assert (event.action, event.session_id, event.message_text) == ("session.activity", "", "hello")
    assert tally.malformed == check("logs", "json", body) == 2


def test_noise_is_dropped_and_counted():
    noise = {"attributes": pairs({"event.name": "hook_registered"})}
    tally = SkipCounts()
    assert not list(items_of(*request("logs", noise, service="claude-code"), now(), tally))
    assert tally.dropped == 1


@pytest.mark.parametrize("depth", [60, 100_000])
def test_a_body_that_is_nested_too_deeply_is_refused_with_the_limit(depth):
    value = '{"arrayValue":{"values":[' * depth + "{}" + "]}}" * depth
    _, body = request("logs", {"body": "HERE"})
    with pytest.raises(ValueError, match="over 100 deep"):
        check("logs", "json", body.replace(b'"HERE"', value.encode()))


@pytest.mark.parametrize("encoding", ["json", "protobuf"])
def test_a_body_that_is_not_otlp_is_refused(encoding):
    with pytest.raises(ValueError, match="not OTLP logs"):
        check("logs", encoding, b"\xff\xff[")

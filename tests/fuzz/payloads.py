"""OTLP bodies and hook payloads as targets.

`logs#records` holds a record to a line, with plain values that are put into OTLP's form here, so
that a change reaches a mapper. `logs` alone is a body as it is.
"""

import json
from contextlib import suppress
from datetime import UTC, datetime

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from beacon.core.model.otlp_names import KIND, SENDER, attribute_name
from beacon.ingest.otlp import decoding
from beacon.ingest.payloads import items_of
from beacon.runtimes.base.skip_counts import SkipCounts
from tests.fuzz.storable import require_storable
from tests.runtimes.reading import FIXTURES

_RECEIVED = datetime(2026, 12, 25, tzinfo=UTC)
_NOON = 1_800_000_000 * 10**9
_SIGNALS = {
    "logs": (LogsData, "Logs", "logRecords"),
    "traces": (TracesData, "Spans", "spans"),
    "metrics": (MetricsData, "Metrics", "metrics"),
}
_KINDS = {bool: "boolValue", int: "intValue", float: "doubleValue", str: "stringValue"}
_WINDOW = 4


def check_otlp(encoding, files, *, stores):
    """A body is refused with a reason, or else all of it is mapped."""
    ((name, body),) = files.items()
    signal, _, is_plain = name.partition("#")
    try:
        body = _body(signal, encoding, body) if is_plain else body
    except Exception:  # Not every record can be put into protobuf. None of Beacon has run yet.
        return
    try:
        rejected = decoding.check(signal, encoding, body)
    except ValueError:
        return
    tally = SkipCounts()
    require_storable(items_of(f"otlp {signal} {encoding}", body, _RECEIVED, tally), stores=stores)
    assert tally.malformed >= rejected


def check_hooks(files, *, stores):
    ((agent, payload),) = files.items()
    try:
        items = items_of(f"hooks {agent}", payload, _RECEIVED, SkipCounts())
    except ValueError as error:
        if not str(error).startswith("not a payload of"):
            raise
    else:
        require_storable(items, stores=stores)


def hook_seeds():
    for path in sorted((FIXTURES / "hooks").glob("*.jsonl")):
        lines = path.read_bytes().splitlines(keepends=True)
        for line in lines:
            yield {path.stem.partition("-")[0]: lines[0] * path.stem.startswith("cline") + line}


def otlp_seeds(encoding):
    for signal, records in (*_recorded(), *_unrecorded()):
        for start in range(0, len(records), _WINDOW):
            plain = "\n".join(map(json.dumps, records[start : start + _WINDOW])).encode()
            yield {f"{signal}#records": plain}
            if not start:
                yield {signal: _body(signal, encoding, plain)}


def _body(signal, encoding, plain):
    groups = []
    for line in plain.splitlines():
        with suppress(ValueError, AttributeError):
            groups.append(_group(signal, json.loads(line)))
    message, title, _ = _SIGNALS[signal]
    request = {f"resource{title}": groups}
    if encoding == "json":
        return json.dumps(request).encode()
    return ParseDict(request, message(), ignore_unknown_fields=True).SerializeToString()


def _group(signal, record):
    _, title, members = _SIGNALS[signal]
    resource = {"attributes": _pairs(record.pop("resource", {}))}
    record |= {"attributes": _pairs(record.get("attributes", {}))}
    record |= {"body": _any_value(record.get("body"))}
    if signal == "metrics":
        data = {"dataPoints": [record], "aggregationTemporality": record.get("temporality")}
        record = {"name": record.get("name"), str(record.get("kind", "sum")): data}
    return {"resource": resource, f"scope{title}": [{members: [record]}]}


def _pairs(attributes):
    return [{"key": key, "value": _any_value(value)} for key, value in attributes.items()]


def _any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": _pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(_any_value, value))}}
    if isinstance(value, float):
        return {"doubleValue": json.dumps(value)}
    return {} if value is None else {_KINDS[type(value)]: value}


def _recorded():
    for path in sorted((FIXTURES / "otlp").iterdir()):
        signal, encoding = path.stem.rpartition("-")[2], path.suffix[1:]
        yield signal, list(map(_plain, decoding.records(signal, encoding, path.read_bytes())))


def _plain(record):
    return {
        **{name: getattr(record, name) for name in ("attributes", "name", "body")},
        "resource": record.resource.within(1 << 20)[0],
        "traceId": record.trace_id,
        "spanId": record.span_id,
        "eventName": record.name,
        "timeUnixNano": record.time,
        "endTimeUnixNano": record.time,
        "severityNumber": 9,
        "startTimeUnixNano": record.start,
        "temporality": 1 + record.cumulative,
        **({"asDouble": record.body, "kind": "sum"} if isinstance(record.body, float) else {}),
    }


def _unrecorded():
    def record(name, attributes, resource=None):
        when = {"timeUnixNano": _NOON, "startTimeUnixNano": _NOON, "endTimeUnixNano": _NOON + 9}
        resource = resource or {"service.name": "helpdesk", "session.id": "s1"}
        named = {"name": name, "eventName": name, "spanId": "00ab" * 4, "status": {"code": 2}}
        return {**when, **named, "resource": resource, "attributes": attributes, "asInt": 5}

    said = [{"role": "user", "parts": [{"type": "text", "content": "Go"}]}]
    genai = {
        "input.messages": json.dumps(said),
        "output.messages": said,
        "response.id": "r",
        "usage.input_tokens": 9,
        "usage.output_tokens": 2,
        "request.model": "gpt-5",
        "tool.name": "bash",
        "tool.call.id": "c",
        "tool.call.arguments": '{"command":"ls"}',
        "token.type": "input",
    }
    genai = {f"gen_ai.{name}": value for name, value in genai.items()}
    operations = ("chat", "execute_tool", "invoke_agent")
    for signal in ("traces", "logs"):
        yield signal, [record(op, genai | {"gen_ai.operation.name": op}) for op in operations]
    yield "metrics", [record("gen_ai.client.token.usage", genai)]
    gemini = {"prompt": "Go", "prompt_id": "p", "function_name": "run_shell_command"}
    gemini |= {"function_args": '{"command":"ls"}', "input_token_count": 9, "decision": "accept"}
    names = ("user_prompt", "tool_call", "api_response", "api_error")
    yield "logs", [record(f"gemini_cli.{name}", gemini) for name in names]
    event = {
        **dict.fromkeys(("event_id", "fact_id"), "00000000-0000-8000-a000-000000000000"),
        "timestamp": "2026-12-25T00:00:00Z",
        "category": "session",
        "harness": "pi_cli",
        "collection_method": "poll",
        "session_id": "s1",
        "position": 2,
        "road": 0,
        "source_harness": "cline",
        "source_session_id": "s0",
        "attributes": '{"a":1}',
        "prompt_text": "Go",
        "input_tokens": 9,
        "output_tokens": 9,
        "model": "gpt-5",
        "rewound_to": 0,
        "title": "T",
        "parent_session_id": "s0",
        "relation": "fork",
    }
    event = {attribute_name(field): value for field, value in event.items()}
    actions = {"session.handoff": "event", "token.usage": "event", "prompt.submitted": "event"}
    forwarded = [
        record(action, event | {KIND: kind, attribute_name("action"): action}, {SENDER: "other"})
        for action, kind in (actions | {"session": "session"}).items()
    ]
    yield "logs", forwarded

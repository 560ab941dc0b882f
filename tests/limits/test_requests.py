"""Small OTLP requests that would grow as they are parsed or stored, under the memory cap."""

import gzip
import json
import re
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from beacon.core.fs import spool
from tests.limits.oversized import MIB
from tests.support.server import PROTOBUF, log_request, serving

pytestmark = pytest.mark.faults

SERVICES = {
    "logs": "logs.v1.LogsService",
    "traces": "trace.v1.TraceService",
    "metrics": "metrics.v1.MetricsService",
}
# Each list of messages is given by the numbers of the fields that lead to it.
LISTS = {
    "resources": ("logs", 1),
    "scopes": ("traces", 1, 2),
    "log records": ("logs", 1, 2, 2),
    "spans": ("traces", 1, 2, 2),
    "metrics": ("metrics", 1, 2, 2),
    "points": ("metrics", 1, 2, 2, 7, 1),
    "resource attributes": ("metrics", 1, 1, 1),
    "array values": ("logs", 1, 2, 2, 5, 5, 1),
    "links": ("traces", 1, 2, 2, 13),
    "exemplars": ("metrics", 1, 2, 2, 7, 1, 5),
}


def field(number, content=b""):
    size, length = len(content), bytearray()
    while size > 0x7F:
        length.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + content


def inside(numbers, content):
    for number in reversed(numbers):
        content = field(number, content)
    return content


def empty_messages(name, count=15_000_000):
    signal, *numbers, last = LISTS[name]
    return signal, inside(numbers, field(last) * count)


def attribute(number, key, text):
    return field(number, field(1, key.encode()) + inside([2, 1], text.encode()))


def at_time(number, nanoseconds):
    return bytes([number << 3 | 1]) + (1_790_000_000 * 10**9 + nanoseconds).to_bytes(8, "little")


def call(server, signal, body, compression):
    with grpc.insecure_channel(server.grpc_address) as channel:
        export = channel.unary_unary(f"/opentelemetry.proto.collector.{SERVICES[signal]}/Export")
        return export.future(body, compression=compression, timeout=100).code()


def post(server, signal, body):
    return server.post(signal, gzip.compress(body, 1), PROTOBUF, {"Content-Encoding": "gzip"})


@pytest.fixture
def server(capped):
    """A server that must stay far below the cap, since running out is also answered with 413."""
    with serving(capped) as started:
        yield started
        status = Path(f"/proc/{started.process.pid}/status").read_text()
        assert int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 < 450 * MIB
        assert started.post("logs", log_request("kept")).status == 200
        started.drained()
    assert capped.query("SELECT message_text FROM events") == [{"message_text": "kept"}]


@pytest.mark.parametrize("names", [list(LISTS)[:5], list(LISTS)[5:]], ids=["outer", "inner"])
def test_empty_messages_in_any_list_are_refused_before_they_are_parsed(server, names):
    for name in names:
        answer = post(server, *empty_messages(name))
        assert answer.status == 413, name
        assert re.search(rb"200,000 records|1,000,000 attributes", answer.body), name


def test_a_body_that_is_just_over_a_limit_is_refused_too(server):
    assert post(server, *empty_messages("spans", 200_001)).status == 413
    assert post(server, *empty_messages("links", 1_000_001)).status == 413
    long_tags = inside([1, 2, 2], b"\xea\x00\x00" * 1_000_001)
    assert post(server, "traces", long_tags).status == 413


def test_packed_numbers_and_a_field_that_is_set_again_and_again_are_refused(server):
    buckets = inside([1, 2, 2, 10, 1, 8, 2], bytes(30 * MIB))
    assert b"entries of lists" in post(server, "metrics", buckets).body
    flips = inside([1, 2, 2, 5], (field(5) + field(6)) * 7_000_000)
    assert b"5,000,000 fields" in post(server, "logs", flips).body


def test_many_at_once_are_refused_in_each_transport_and_compression(server):
    signal, body = empty_messages("log records")
    packings = [grpc.Compression.Gzip, grpc.Compression.Deflate] * 6
    packed = [("gzip", gzip.compress(body)), ("deflate", zlib.compress(body))] * 3
    with ThreadPoolExecutor(20) as pool:
        calls = [pool.submit(call, server, signal, body, each) for each in packings]
        posts = [
            pool.submit(server.post, signal, each, PROTOBUF, {"Content-Encoding": name})
            for name, each in packed
        ]
    assert {each.result() for each in calls} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
    assert {each.result().status for each in posts} == {413}


def test_refused_bodies_do_not_stay_in_memory(server):
    signal, body = empty_messages("spans")
    for _ in range(12):
        assert call(server, signal, body, None) == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert server.post(signal, body, PROTOBUF).status == 413


def test_json_with_few_commas_and_many_brackets_is_refused(server):
    nests = b",".join([b"[" * 400 + b"]" * 400] * 40_000)
    for signal in SERVICES:
        answer = server.post(signal, b'{"a":NaN,"b":[%s]}' % nests)
        assert "1,500,000 opening brackets" in answer.json()["message"]


def test_a_collectors_full_batch_is_stored_with_its_whole_resource(capped):
    resource = b"".join(attribute(1, f"k8s.pod.label.{n}", "shop-" * 8) for n in range(30))
    own = b"".join(attribute(6, f"cart.detail.{n}", "some words") for n in range(20))
    records = b"".join(field(2, at_time(1, n) + own) for n in range(8192))
    with serving(capped) as server:
        assert post(server, "logs", field(1, field(1, resource) + field(2, records))).status == 200
        server.drained()
    whole = "SELECT count(*) AS n FROM events WHERE NOT truncated AND attributes LIKE '%label.29%'"
    assert capped.query(whole) == [{"n": 8192}]


RESOURCES = {
    "long values": {f"note.{n}": "words " * 10_000 for n in range(50)},
    "many values": {f"n{n}": "token=Zq8vL2mX9pT4wR7k" for n in range(20_000)},
    "long names": dict.fromkeys(["session.id", "host.name", "service.version"], "x" * MIB),
}


@pytest.mark.parametrize(
    ("signal", "shape"), list(zip(SERVICES, RESOURCES, strict=True)), ids=list(RESOURCES)
)
def test_many_records_under_a_large_resource_are_stored_with_part_of_it(capped, signal, shape):
    given = RESOURCES[shape] | {"service.name": "shop"}
    resource = b"".join(attribute(1, *pair) for pair in given.items())
    number, time_field = {"logs": (2, 1), "traces": (2, 8), "metrics": (1, 3)}[signal]
    records = b"".join(field(number, at_time(time_field, n)) for n in range(20_000))
    records = inside([2, 5], records) if signal == "metrics" else records
    spool.put(f"otlp {signal} protobuf", field(1, field(1, resource) + field(2, records)))
    capped.run("sync")
    cut = """SELECT count(*) AS n FROM events
        WHERE truncated AND harness = 'shop' AND length(attributes) BETWEEN 30 AND 4096"""
    assert capped.query(cut) == [{"n": 20_000}]


def test_a_large_resource_in_json_is_bounded_too(capped):
    request = log_request(*map(str, range(20_000)))
    large = {"key": "note", "value": {"stringValue": "words " * MIB}}
    request["resourceLogs"][0]["resource"]["attributes"].append(large)
    spool.put("otlp logs json", json.dumps(request).encode())
    capped.run("sync")
    assert capped.query("SELECT count(*) AS n FROM events WHERE truncated") == [{"n": 20_000}]


def test_long_text_that_one_record_states_is_not_copied_into_the_others(capped):
    long, times = "words " * MIB, range(2000)
    points = b"".join(field(1, at_time(3, n)) for n in times)
    spool.put(
        "otlp metrics protobuf", inside([1, 2, 2], field(1, long.encode()) + field(5, points))
    )
    in_trace = field(1, b"t" * 16)
    spans = [
        in_trace + attribute(9, "session.id", long),
        *(in_trace + at_time(8, n) for n in times),
    ]
    failed = attribute(9, "success", "false") + attribute(9, "error", long)
    spans.append(field(5, b"claude_code.tool.execution") + failed)
    spans += [field(5, b"claude_code.tool") + at_time(8, n) for n in times]
    spool.put("otlp traces protobuf", inside([1, 2], b"".join(field(2, each) for each in spans)))
    capped.run("sync")
    counts = "SELECT count(*) AS n FROM events WHERE action IN ('span.observed', 'tool.invoked')"
    assert capped.query(counts) == [{"n": 4000}]


def test_empty_messages_that_an_older_beacon_spooled_are_set_aside(capped):
    spool.put("otlp logs protobuf", empty_messages("array values")[1])
    spool.put("otlp logs json", json.dumps(log_request("kept")).encode())
    assert "over the limit of 1,000,000 attributes" in capped.run("sync").stderr
    assert capped.query("SELECT message_text FROM events") == [{"message_text": "kept"}]

"""The protocol, on real sockets. Servers are shared, so each test asks about its own records."""

import gzip
import json
import os
import socket
import zlib
from contextlib import ExitStack

import grpc
import psutil
import pytest
from google.protobuf.json_format import ParseDict
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.grpc import log_exporter as grpc_logs
from opentelemetry.exporter.otlp.proto.grpc import metric_exporter as grpc_metrics
from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc_traces
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http import log_exporter as http_logs
from opentelemetry.exporter.otlp.proto.http import metric_exporter as http_metrics
from opentelemetry.exporter.otlp.proto.http import trace_exporter as http_traces
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from beacon.core.fs import spool
from beacon.core.fs.layout import spool_folder, state_folder
from beacon.core.fs.locks import locked
from tests.support.home import Home
from tests.support.server import JSON, PROTOBUF, log_request, serving

MIB = 1 << 20
EXPORT_LOGS = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with ExitStack() as stack:
        started = []

        def once():
            if not started:
                home = Home(tmp_path_factory.mktemp("receivers"))
                started.append(stack.enter_context(serving(home)))
            return started[0]

        yield once


@pytest.fixture
def server(home, shared):
    """Started inside a test, so that it inherits the scrubbed environment."""
    return shared()


def stored(server, session):
    server.drained()
    rows = server.home.query(f"SELECT message_text FROM events WHERE session_id = '{session}'")
    return sorted(row["message_text"] for row in rows)


def protobuf(request):
    return ParseDict(request, ExportLogsServiceRequest()).SerializeToString()


def call(server, body, **options):
    with grpc.insecure_channel(server.grpc_address) as channel:
        return channel.unary_unary(EXPORT_LOGS)(body, timeout=30, **options)


def refusal_of(server, body, **options):
    with pytest.raises(grpc.RpcError) as refused:
        call(server, body, **options)
    return refused.value


def test_every_encoding_compression_and_framing_is_stored(server):
    def encoded(content_type, text):
        request = log_request(text, session="forms")
        return protobuf(request) if content_type == PROTOBUF else json.dumps(request).encode()

    def in_two_members(body):
        return gzip.compress(body[:9]) + gzip.compress(body[9:])

    sent = []
    forms = [("", bytes), ("gzip", gzip.compress), ("GZIP", in_two_members)]
    for content_type in (JSON, PROTOBUF):
        for name, compress in [*forms, ("deflate", zlib.compress)]:
            for chunked in (False, True):
                sent.append(f"{content_type} {name} {chunked}")
                body = compress(encoded(content_type, sent[-1]))
                body = iter([body[:7], body[7:]]) if chunked else body
                headers = {"Content-Encoding": name} if name else {}
                answer = server.post("logs", body, f"{content_type}; charset=utf-8", headers)
                assert (answer.status, answer.headers["Content-Type"]) == (200, content_type)
                assert answer.body == (b"{}" if content_type == JSON else b"")
    for compression in grpc.Compression:
        sent.append(f"grpc {compression.name}")
        assert call(server, encoded(PROTOBUF, sent[-1]), compression=compression) == b""
    assert stored(server, "forms") == sorted(sent)


@pytest.mark.parametrize("transport", ["grpc", "http"])
def test_the_sdks_exporters_are_accepted_and_can_be_queried(server, transport):
    def options(signal):
        if transport == "http":
            return {"endpoint": f"{server.url}/v1/{signal}", "compression": Compression.Gzip}
        return {"endpoint": server.grpc_address, "insecure": True}

    logs, traces, metrics = {
        "grpc": (grpc_logs, grpc_traces, grpc_metrics),
        "http": (http_logs, http_traces, http_metrics),
    }[transport]
    session = {"session.id": f"sdk-{transport}"}
    loggers, tracers = LoggerProvider(), TracerProvider()
    log_exporter = logs.OTLPLogExporter(**options("logs"))
    loggers.add_log_record_processor(SimpleLogRecordProcessor(log_exporter))
    tracers.add_span_processor(SimpleSpanProcessor(traces.OTLPSpanExporter(**options("traces"))))
    metric_exporter = metrics.OTLPMetricExporter(**options("metrics"))
    meters = MeterProvider([PeriodicExportingMetricReader(metric_exporter)])
    loggers.get_logger("shop").emit(body="cart opened", attributes=session)
    tracers.get_tracer("shop").start_span("cart.priced", attributes=session).end()
    meters.get_meter("shop").create_counter("cart.items").add(3, session)
    for provider in (loggers, tracers, meters):
        provider.shutdown()
    server.drained()
    rows = server.home.query(f"SELECT * FROM events WHERE session_id = 'sdk-{transport}'")
    assert len(rows) == 3
    for text in ("cart opened", "cart.priced", "cart.items"):
        assert sum(text in json.dumps(row) for row in rows) == 1


def test_an_empty_request_succeeds(server):
    for signal in ("logs", "traces", "metrics"):
        assert server.post(signal, b"", PROTOBUF).status == 200
        assert server.post(signal, {}).status == 200
    assert call(server, b"") == b""


def test_a_bad_record_is_a_partial_success_and_its_batch_is_stored(server):
    request = log_request("before", "bad", "after", session="partial")
    request["resourceLogs"][0]["scopeLogs"][0]["logRecords"][1]["timeUnixNano"] = "noon"
    answer = server.post("logs", request)
    assert answer.status == 200
    assert answer.json()["partialSuccess"]["rejectedLogRecords"] == "1"
    assert stored(server, "partial") == ["after", "before"]
    spans = {"resourceSpans": [{"scopeSpans": [{"spans": [{"name": 7}]}]}]}
    assert server.post("traces", spans).json()["partialSuccess"]["rejectedSpans"] == "1"
    metrics = {"resourceMetrics": [{"scopeMetrics": [{"metrics": [{"sum": {"dataPoints": [7]}}]}]}]}
    assert server.post("metrics", metrics).json()["partialSuccess"]["rejectedDataPoints"] == "1"


def test_a_refusal_has_its_status_and_names_the_cause(server):
    good = json.dumps(log_request("refused", session="refused")).encode()
    nested = b'{"arrayValue":{"values":[' * 50_000 + b"]}}" * 50_000
    for body, headers, status, cause in [
        (b"{", {}, 400, "not OTLP logs"),
        (b"[]", {}, 400, "not OTLP logs"),
        (good.replace(b'{"stringValue": "refused"}', nested, 1), {}, 400, "nested over"),
        (good, {"Content-Encoding": "gzip"}, 400, "not gzip"),
        (gzip.compress(good)[:-6], {"Content-Encoding": "gzip"}, 400, "not gzip"),
        (zlib.compress(good)[:-3], {"Content-Encoding": "deflate"}, 400, "not deflate"),
        (good, {"Content-Encoding": "br"}, 415, "Content-Encoding"),
        (good, {"Content-Type": "text/plain"}, 415, "Content-Type"),
        (good, {"Origin": "https://shop.example"}, 403, "Origin"),
        (good, {"Origin": "null"}, 403, "Origin"),
        (good, {"Host": "shop.example:4318"}, 403, "Host"),
        (good, {"Host": "127.0.0.1.shop.example"}, 403, "Host"),
    ]:
        answer = server.post("logs", body, headers=headers)
        assert (answer.status, answer.headers["Retry-After"]) == (status, None), cause
        assert cause in answer.json()["message"]
    assert "/v1/logs" in server.post("profiles", good).json()["message"]
    wrong = server.request("GET", "/v1/logs")
    assert (wrong.status, wrong.headers["Allow"]) == (405, "POST")
    assert server.request("GET", "/healthz", headers={"Host": "shop.example"}).status == 403
    assert stored(server, "refused") == []


def test_every_name_of_loopback_is_at_home(server):
    for host in ("localhost", "LOCALHOST:4318", "127.0.0.1:1", "[::1]:4318"):
        assert server.post("logs", {}, headers={"Host": host}).status == 200


def test_bad_protobuf_is_refused_in_protobuf(server):
    deep = ExportLogsServiceRequest()
    value = deep.resource_logs.add().scope_logs.add().log_records.add().body
    for _ in range(200):
        value = value.array_value.values.add()
    value.int_value = 1
    for body in (b"\xff\xff\xff", deep.SerializeToString()):
        answer = server.post("logs", body, PROTOBUF)
        assert (answer.status, answer.headers["Content-Type"]) == (400, PROTOBUF)
        assert "corrupt, or nested over" in Status.FromString(answer.body).message
        assert refusal_of(server, body).code() == grpc.StatusCode.INVALID_ARGUMENT
    from_a_page = refusal_of(server, b"", metadata=[("origin", "https://shop.example")])
    assert from_a_page.code() == grpc.StatusCode.PERMISSION_DENIED


def test_a_body_of_21_megabytes_is_taken(server):
    def padded(text):
        request = log_request(text, session="large")
        request["resourceLogs"][0]["schemaUrl"] = "x" * 21 * MIB
        return request

    assert server.post("logs", padded("http")).status == 200
    call(server, protobuf(padded("grpc")))
    assert stored(server, "large") == ["grpc", "http"]


def test_a_body_over_the_limit_is_refused_however_it_comes(server):
    spaces = b" " * MIB
    for body, headers in [
        (b"", {"Content-Length": str(1 << 40)}),
        (spaces * 33, {}),
        (iter([spaces] * 33), {}),
        (gzip.compress(spaces) * 8000, {"Content-Encoding": "gzip"}),
        (zlib.compress(spaces * 33), {"Content-Encoding": "deflate"}),
    ]:
        answer = server.post("logs", body, headers=headers)
        assert answer.status == 413
        assert "32 MiB" in answer.json()["message"]
    for compression, limit in [
        (grpc.Compression.NoCompression, "larger than max"),
        (grpc.Compression.Gzip, "32 MiB"),
        (grpc.Compression.Deflate, "32 MiB"),
    ]:
        refused = refusal_of(server, spaces * 33, compression=compression)
        assert refused.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert limit in refused.details()


def test_a_body_that_breaks_off_is_not_taken_and_holds_nobody_up(server):
    body = protobuf(log_request("broken", session="broken"))
    head = f"POST /v1/logs HTTP/1.1\r\nHost: localhost\r\nContent-Type: {PROTOBUF}\r\n"
    head += f"Transfer-Encoding: chunked\r\n\r\n{len(body):x}\r\n"
    with socket.create_connection(("127.0.0.1", server.http_port)) as stalled:
        stalled.sendall(head.encode() + body + b"\r\n")
        assert server.post("logs", log_request("whole", session="broken")).status == 200
    assert stored(server, "broken") == ["whole"]


def require_retry(server, request, cause):
    answer = server.post("logs", request)
    assert (answer.status, answer.headers["Retry-After"]) == (503, "2")
    assert cause in answer.json()["message"]
    refused = refusal_of(server, protobuf(request))
    assert refused.code() == grpc.StatusCode.UNAVAILABLE
    status = Status.FromString(dict(refused.trailing_metadata())["grpc-status-details-bin"])
    assert RetryInfo.FromString(status.details[0].value).retry_delay.seconds == 2


def test_a_full_spool_asks_for_a_retry(home):
    request = log_request("later")
    with locked(state_folder() / "round.lock", 5), serving(home) as server:
        filler = home.write(f"{spool_folder()}/1-a-{spool.MAX_BYTES}{spool.ENDING}", "")
        require_retry(server, request, "2 GiB")
        filler.unlink()
        assert server.post("logs", request).status == 200
        (entry,) = filler.parent.iterdir()
        assert entry.stat().st_mode & 0o777 == 0o600
        server.process.kill()


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux's prlimit")
def test_a_disk_that_takes_no_more_asks_for_a_retry_and_keeps_no_half(home):
    with locked(state_folder() / "round.lock", 5), serving(home) as server:
        psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_FSIZE, (4096, 4096))
        require_retry(server, log_request("x" * 9000), "cannot spool")
        assert os.listdir(spool_folder()) == []
        server.process.kill()


def test_a_token_is_needed_on_both_ports_once_it_is_set(home):
    request = log_request("let in")
    with serving(home, "--token-file", home.write("token", "open-sesame\n")) as server:
        for given in ("", "Bearer", "Bearer open", "Basic open-sesame", "open-sesame"):
            headers = {"authorization": given} if given else {}
            answer = server.post("logs", request, headers=headers)
            assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
            refused = refusal_of(server, protobuf(request), metadata=list(headers.items()))
            assert refused.code() == grpc.StatusCode.UNAUTHENTICATED
        assert server.post("logs", request, headers={"authorization": "Bearer é"}).status == 401
        assert server.request("GET", "/healthz").status == 401
        headers = {"authorization": "Bearer open-sesame"}
        assert server.post("logs", request, headers=headers).status == 200
        assert call(server, protobuf(request), metadata=list(headers.items())) == b""

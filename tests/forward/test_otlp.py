import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import pytest
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from beacon.core.config.destinations import OtlpForward
from beacon.forward.destinations.otlp import OtlpDestination
from beacon.service.forwarding import destination_statuses, forward_all, probe
from beacon.store import reading
from tests.support.claude import ClaudeSession
from tests.support.home import Home
from tests.support.recordings import lay_recordings
from tests.support.server import serving
from tests.support.transcript import marker
from tests.support.waiting import eventually

TEXT = "prompt_text, message_text, output, diff, tool_input, command, attributes"


def lay_chain(home):
    first = ClaudeSession(home.path, "first")
    first.prompt("zebra plan")
    first.command("make zebra", "zebra output", exit_code=2)
    first.reply("zebra reply")
    first.save()
    second = ClaudeSession(home.path, "second")
    second.wait(hours=1)
    second.prompt(f"zebra again {marker('claude_code', 'first')}")
    second.reply("zebra done")
    second.prompt("zebra unfinished")
    second.save()
    home.run("sync")


def contents(home, monkeypatch, left_out):
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(home.path))
        with reading() as database:
            return [
                database.rows(f"SELECT {columns} FROM {view} ORDER BY ALL")
                for view, columns in [
                    ("facts", f"* EXCLUDE (revision, digest, reader_version, {left_out[0]})"),
                    ("handoffs", "*"),
                    ("sessions", f"* EXCLUDE ({left_out[1]})"),
                ]
            ]


@contextmanager
def collector(status=lambda body: 200, retry_after=None):
    taken = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (code := status(body)) == 200:
                taken.append((self.path, body))
            self.send_response(code)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", taken
        finally:
            server.shutdown()


def grpc_collector(export):
    service = "opentelemetry.proto.collector.logs.v1.LogsService"
    methods = {"Export": grpc.unary_unary_rpc_method_handler(export)}
    handlers = [grpc.method_handlers_generic_handler(service, methods)]
    return grpc.server(ThreadPoolExecutor(1), handlers)


def spans_in(taken):
    requests = [ExportTraceServiceRequest.FromString(b) for p, b in taken if p == "/v1/traces"]
    return [s for r in requests for rs in r.resource_spans for s in rs.scope_spans[0].spans]


@pytest.mark.slow
@pytest.mark.parametrize(("protocol", "retention"), [("grpc", "metadata"), ("http", "full")])
def test_a_hub_killed_part_way_ends_with_the_senders_facts_and_links(
    home, tmp_path, monkeypatch, protocol, retention
):
    lay_recordings(home)
    lay_chain(home)
    hub, token = Home(tmp_path / "hub"), {"BEACON_OTLP_TOKEN": "sesame"}
    headers = home.write("headers", "Authorization: Bearer wrong-sesame\n")
    monkeypatch.setattr(OtlpDestination, "batch_size", 100)
    with serving(hub, env=token) as server, monkeypatch.context() as patch:
        port = server.grpc_port if protocol == "grpc" else server.http_port
        forward = OtlpForward(
            endpoint=f"http://127.0.0.1:{port}",
            protocol=protocol,
            retention=retention,
            traces=True,
            headers_file=str(headers),
        )
        assert "Check headers_file" in (fault := probe(forward))
        assert "sesame" not in fault
        headers.write_text("Authorization: Bearer sesame\n")
        assert probe(forward) is None
        send = OtlpDestination.send

        def send_then_kill(destination, changes):
            send(destination, changes)
            server.process.kill()
            server.process.wait()

        patch.setattr(OtlpDestination, "send", send_then_kill)
        assert forward_all([forward], wait=None)
    (standing,) = destination_statuses([forward])
    assert (standing.revision, standing.set_aside, standing.lag > 0) == (100, 0, True)
    with serving(hub, f"--otlp-{protocol}-port", port) as server:
        assert forward_all([forward], wait=None) == []
        server.drained()
    is_full = retention == "full"
    left_out = ("", "source_present") if is_full else (TEXT, "source_present, title")
    sent = contents(home, monkeypatch, left_out)
    assert all(sent)
    assert contents(hub, monkeypatch, left_out) == sent


def test_turns_are_linked_traces_and_no_text_is_sent(home, monkeypatch):
    lay_chain(home)
    with collector() as (url, taken):
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        assert forward_all([OtlpForward(traces=True)], wait=None) == []
        assert not any(b"zebra" in body for _, body in taken)
        assert b"gen_ai.usage.input_tokens" in taken[0][1]
        first, second = (span for span in spans_in(taken) if not span.parent_span_id)
        (link,) = second.links
        assert (link.trace_id, link.span_id) == (first.trace_id, first.span_id)
        (tool,) = (span for span in spans_in(taken) if span.name == "execute_tool Bash")
        assert (tool.parent_span_id, tool.status.code) == (first.span_id, 2)
        given = {pair.key: pair.value.string_value for pair in tool.attributes}
        assert (given["gen_ai.provider.name"], given["error.type"]) == ("anthropic", "2")
        (prompt,) = home.query("SELECT fact_id FROM facts WHERE prompt_text = 'zebra plan'")
        assert first.trace_id.hex() == prompt["fact_id"].replace("-", "")

        taken.clear()
        only = OtlpForward(traces=True, retention="full", filter='e.session.id == "first"')
        assert forward_all([only], wait=None) == []
        assert b"zebra plan" in taken[0][1]
        assert not any(b"second" in body for _, body in taken)


def test_only_a_batch_that_can_never_be_taken_is_set_aside(home):
    lay_chain(home)
    for status, set_aside in [(429, 0), (401, 0), (302, 0), (500, 0), (400, 1)]:
        with collector(lambda _, status=status: status) as (url, _):
            forward = OtlpForward(endpoint=f"{url}/{status}")
            assert f"HTTP {status}" in forward_all([forward], wait=None)[0]
        (standing,) = destination_statuses([forward])
        assert (standing.set_aside, standing.lag == 0) == (set_aside, bool(set_aside))
    with collector(lambda body: 413 if len(body) > 3000 else 200) as (url, taken):
        assert forward_all([OtlpForward(endpoint=url)], wait=None) == []
    requests = [ExportLogsServiceRequest.FromString(body) for _, body in taken]
    count = sum(len(rl.scope_logs[0].log_records) for r in requests for rl in r.resource_logs)
    assert len(requests) > 1
    assert count == sum(len(home.query(f"FROM {v}")) for v in ("events", "sessions", "alerts"))


def test_a_batch_that_always_gets_500_is_set_aside_but_an_outage_loses_nothing(home):
    ClaudeSession(home).prompt("poison").save()
    is_down = True
    with collector(lambda body: 500 if is_down or b"poison" in body else 200) as (url, taken):
        home.configure(f'[[forward]]\ntype = "otlp"\nendpoint = "{url}"\nretention = "full"')
        for number in range(3):
            assert "HTTP 500" in home.run("sync").stderr
            ClaudeSession(home, f"other-{number}").prompt(f"healthy {number}").save()
        assert home.json("forward", "status")[0]["set_aside"] == 0
        is_down = False
        ClaudeSession(home, "last").prompt("healthy 3").save()
        home.run("sync")
        home.run("forward", "run", code=0)
    [status] = home.json("forward", "status")
    assert (status["set_aside"] > 0, status["lag"]) == (True, 0)
    assert all(f"healthy {n}".encode() in b"".join(body for _, body in taken) for n in range(4))


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_a_pause_that_a_collector_asks_for_binds_later_syncs(home, form):
    lay_chain(home)
    calls = []
    pause = "120" if form == "seconds" else formatdate(time.time() + 120, usegmt=True)
    with collector(lambda body: calls.append(body) or 429, pause) as (url, _):
        home.configure(f'[[forward]]\ntype = "otlp"\nendpoint = "{url}"')
        for command in (["sync"], ["sync"], ["forward", "run"]):
            done = home.run(*command, code=len(command) - 1)
            assert "HTTP 429, and asked for a pause until" in done.stderr
    assert len(calls) == 1


@pytest.mark.parametrize("seconds", [1, 120])
def test_grpcs_retry_info_is_honoured_until_it_ends(home, seconds):
    lay_chain(home)
    calls = []

    def export(request, context):
        calls.append(time.time())
        if len(calls) > 1:
            return b""
        status = Status(code=14)
        status.details.add().Pack(RetryInfo(retry_delay={"seconds": seconds}))
        context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
        return context.abort(grpc.StatusCode.UNAVAILABLE, "busy")

    server = grpc_collector(export)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        forward = OtlpForward(endpoint=f"http://127.0.0.1:{port}", protocol="grpc")
        assert "asked for a pause" in forward_all([forward], wait=None)[0]
        if seconds == 1:
            eventually(lambda: not forward_all([forward], wait=None))
            assert calls[1] >= calls[0] + 1
        else:
            assert forward_all([forward], wait=None)
            assert len(calls) == 1
    finally:
        server.stop(0).wait()


def test_grpc_uses_the_certificates_that_the_variables_name(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
    pair = key.read_bytes(), certificate.read_bytes()
    server = grpc_collector(lambda request, context: b"")
    port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair], pair[1], True))
    server.start()
    forward = OtlpForward(endpoint=f"https://127.0.0.1:{port}", protocol="grpc")
    variables = {"CERTIFICATE": certificate, "CLIENT_KEY": key, "CLIENT_CERTIFICATE": certificate}
    try:
        for name, file in variables.items():
            assert probe(forward)
            monkeypatch.setenv(f"OTEL_EXPORTER_OTLP_{name}", str(file))
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
        assert probe(forward) is None
    finally:
        server.stop(0).wait()


def test_a_beacon_that_sends_to_itself_keeps_its_text(home):
    lay_chain(home)
    with serving(home) as server:
        assert forward_all([OtlpForward(endpoint=server.url)], wait=None) == []
        server.drained()
    assert len(home.query("SELECT 1 FROM facts WHERE prompt_text LIKE 'zebra%'")) == 3


def test_a_malformed_credential_is_not_printed(home):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        home.configure(f'[[forward]]\ntype = "otlp"\nendpoint = "{endpoint}"\n')
        done = home.run("forward", "test", code=1, env={"OTEL_EXPORTER_OTLP_HEADERS": "a sesame"})
    assert "cannot be reached" in done.stdout
    assert "sesame" not in done.stdout + done.stderr

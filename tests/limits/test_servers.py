"""What comes over a socket or a pipe, past each limit, under the memory cap. Serving goes on."""

import gzip
import json
import subprocess

import grpc
import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from websockets.exceptions import ConnectionClosed

from tests.limits.oversized import DEEP_JSON, MIB
from tests.support.claude import ClaudeSession
from tests.support.dashboard import dashboard_of
from tests.support.server import PROTOBUF, log_request, serving
from tests.support.store import sync
from tests.support.terminals import stand_ins, tab_on

pytestmark = pytest.mark.faults

EXPORT_LOGS = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"


@pytest.fixture
def server(capped):
    with serving(capped) as started:
        yield started
        assert started.post("logs", log_request("kept")).status == 200
        started.drained()
    assert capped.query("SELECT message_text FROM events") == [{"message_text": "kept"}]


def test_a_huge_body_or_a_gzip_bomb_is_refused(server):
    spaces = b" " * MIB
    for body, headers in [
        (iter([spaces] * 1100), {}),
        (gzip.compress(spaces) * 8000, {"Content-Encoding": "gzip"}),
    ]:
        answer = server.post("logs", body, headers=headers)
        assert answer.status == 413
        assert "32 MiB" in answer.json()["message"]


def test_a_deep_body_is_refused(server):
    assert server.post("logs", f'{{"a": {DEEP_JSON}}}'.encode()).status == 400


def test_a_grpc_bomb_is_refused(server):
    with (
        grpc.insecure_channel(server.grpc_address) as channel,
        pytest.raises(grpc.RpcError) as refused,
    ):
        channel.unary_unary(EXPORT_LOGS)(
            bytes(1100 * MIB), compression=grpc.Compression.Gzip, timeout=100
        )
    assert refused.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED


@pytest.mark.parametrize("count", [200_000, 2_990_000, 10_000_000])
def test_too_many_records_in_json_are_refused(server, count):
    body = b'{"resourceLogs":[{"scopeLogs":[{"logRecords":[%s{}]}]}]}' % (b"{}," * count)
    assert server.post("logs", body).status == 413


@pytest.mark.parametrize("thousands", [201, 15_000])
def test_too_many_records_in_protobuf_are_refused(server, thousands):
    some = LogsData(resource_logs=[{"scope_logs": [{"log_records": [{}] * 1000}]}])
    assert server.post("logs", some.SerializeToString() * thousands, PROTOBUF).status == 413


def test_the_dashboard_refuses_a_large_body_and_a_large_frame(capped):
    ClaudeSession(capped, cwd=capped.path).prompt("Hi").save()
    sync()
    with dashboard_of(capped, stand_ins(capped)) as dashboard:
        assert dashboard.ask("/api/terminal/layout", b" " * 20_000, method="PUT").status == 413
        handle = dashboard.json("/api/launch", {"to": "claude", "project": str(capped.path)})[
            "handle"
        ]
        with tab_on(dashboard, handle) as tab, pytest.raises(ConnectionClosed) as closed:
            tab.types("x" * (MIB + 1)).until(lambda: False)
        assert closed.value.rcvd.code == 1009
        with tab_on(dashboard, handle) as tab:
            assert tab.answer("echo alive") == "alive"


@pytest.mark.parametrize(
    ("piece", "count"), [(b" " * MIB, 1100), (DEEP_JSON.encode(), 1)], ids=["long", "deep"]
)
def test_an_mcp_message_past_a_limit_gets_an_error_and_the_next_its_answer(capped, piece, count):
    with capped.start("mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":')
        process.stdin.writelines([piece] * count)
        process.stdin.write(b'}}\n{"jsonrpc":"2.0","id":2,"method":"ping"}\n')
        process.stdin.flush()
        assert "error" in json.loads(process.stdout.readline())
        assert json.loads(process.stdout.readline())["id"] == 2

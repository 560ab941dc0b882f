"""Agents that send OTLP and call hooks. Like real ones, they repeat only what was not accepted."""

import http.client
import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock

import grpc
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from beacon.core.fs import spool
from tests.faults.plans import Plan, Run
from tests.faults.scenes import large_transcripts, transcripts
from tests.support.server import Server, log_request

_FREE_PORTS = ("--dashboard-port", 0, "--otlp-grpc-port", 0, "--otlp-http-port", 0)
_EXPORT = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"
_COUNTS = {"http": 60, "grpc": 60, "hook": 8}


def request(channel, number):
    return log_request(*(f"{channel} {number}.{line}" for line in range(5)), session=channel)


def hook_call(number):
    """Its time, and its payload."""
    call = {"tool_name": "Bash", "tool_use_id": f"call-{number}", "tool_response": "sent"}
    hook = {"hook_event_name": "PostToolUse", "session_id": "hooked", "cwd": "/work"}
    payload = hook | call | {"tool_input": {"command": f"upload part-{number}"}}
    return (1_790_000_000 + number) * 10**9, json.dumps(payload)


def with_traffic(home, receiver, lay=transcripts):
    """A scene whose spool holds all the traffic, and nothing else."""
    lay(home, receiver)
    for channel in ("http", "grpc"):
        for number in range(_COUNTS[channel]):
            spool.put("otlp logs json", json.dumps(request(channel, number)).encode())
    for time, payload in map(hook_call, range(_COUNTS["hook"])):
        with mock.patch("time.time_ns", return_value=time):
            spool.put("hooks claude", payload.encode())


def large_with_traffic(home, receiver):
    with_traffic(home, receiver, large_transcripts)


class Traffic:
    """Takes the traffic out of the spool of a copy of such a scene, to send it instead."""

    def __init__(self, home):
        self._home = home
        self.unsent = {channel: list(range(count)) for channel, count in _COUNTS.items()}
        shutil.rmtree(home.beacon_folder / "spool")

    def send(self, server, most=None, *, hooks=None):
        """By all channels at once, each until its first failure. True if all was accepted."""

        def send_by(channel):
            for number in self.unsent[channel][: hooks or most if channel == "hook" else most]:
                if not senders[channel](number):
                    return False
                self.unsent[channel].remove(number)
            return True

        with grpc.insecure_channel(server.grpc_address) as channel, ThreadPoolExecutor() as pool:
            senders = {
                "http": lambda number: _post(server, number),
                "grpc": lambda number: _export(channel, number),
                "hook": lambda number: self.call_hook(number).errors == "",
            }
            return all(list(pool.map(send_by, senders)))

    def call_hook(self, number, step=None):
        time, payload = hook_call(number)
        options = {"program": "beacon-hook", "stdin": subprocess.PIPE}
        return Run(self._home, "claude", plan=Plan(step, stopped_at=time), **options).finish(
            payload
        )


def _post(server, number):
    try:
        status = server.post("logs", request("http", number)).status
    except (OSError, http.client.HTTPException):
        return False
    assert status in (200, 503)
    return status == 200


def _export(channel, number):
    body = ParseDict(request("grpc", number), ExportLogsServiceRequest()).SerializeToString()
    try:
        channel.unary_unary(_EXPORT)(body, timeout=60)
    except grpc.RpcError as error:
        code = error.code()
    else:
        return True
    assert code == grpc.StatusCode.UNAVAILABLE
    return False


@contextmanager
def served(home, plan=None, **options):
    """The run, and its server, which is None if it died before it was ready."""
    run = Run(home, "endpoint", "serve", *_FREE_PORTS, plan=plan, **options)
    try:
        ports = re.search(r"gRPC port (\d+), HTTP port (\d+)", run.process.stdout.readline())
        yield run, ports and Server(home, run.process, *map(int, ports.groups()))
    finally:
        run.process.terminate()
        run.outlive()

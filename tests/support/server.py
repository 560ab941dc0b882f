"""`beacon endpoint serve` on free loopback ports, and requests to it."""

import http.client
import json
import re
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from typing import NamedTuple

JSON, PROTOBUF = "application/json", "application/x-protobuf"


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


class Server:
    def __init__(self, home, process, grpc_port, http_port):
        self.home = home
        self.process, self.grpc_port, self.http_port = process, grpc_port, http_port
        self.url = f"http://127.0.0.1:{http_port}"
        self.grpc_address = f"127.0.0.1:{grpc_port}"

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.http_port, timeout=60))

    def request(self, method, path, body=None, headers=None):
        with self.connect() as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def post(self, signal, body, content_type=JSON, headers=None):
        """`body` is a dict, bytes, or an iterator of bytes, which is sent chunked."""
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        headers = {"Content-Type": content_type, **(headers or {})}
        return self.request("POST", f"/v1/{signal}", body, headers)

    def health(self):
        return self.request("GET", "/healthz").json()

    def wait_until(self, is_so, seconds=60):
        """Returns the first health report of which `is_so` holds."""
        deadline = time.monotonic() + seconds
        while not is_so(health := self.health()):
            assert time.monotonic() < deadline, health
            time.sleep(0.05)
        return health

    def drained(self, seconds=60):
        return self.wait_until(lambda health: not health["queue_depth"], seconds)


@contextmanager
def serving(home, *options, sync=False, env=None):
    """A server that is stopped with the block, and must have printed no traceback."""
    command = [
        "endpoint",
        "serve",
        "--dashboard-port",
        "0",
        "--otlp-grpc-port",
        "0",
        "--otlp-http-port",
        "0",
    ]
    command += [*map(str, options), *([] if sync else ["--no-sync"])]
    with tempfile.TemporaryFile("w+") as errors:
        streams = {"stdout": subprocess.PIPE, "stderr": errors, "text": True}
        with home.start(*command, env=env, **streams) as process:
            try:
                ports = re.search(r"gRPC port (\d+), HTTP port (\d+)", process.stdout.readline())
                if ports:
                    yield Server(home, process, *map(int, ports.groups()))
            finally:
                process.terminate()
                try:
                    process.wait(30)
                finally:
                    process.kill()
        errors.seek(0)
        complaints = errors.read()
    assert ports, complaints
    assert "Traceback" not in complaints, complaints


def log_request(*bodies, session="s1", service="shop-agent"):
    """A request in JSON with a log record for each body, from a program that no mapper knows."""

    def attributes(key, text):
        return [{"key": key, "value": {"stringValue": text}}]

    records = [
        {
            "timeUnixNano": "1790000000000000000",
            "body": {"stringValue": body},
            "attributes": attributes("session.id", session),
        }
        for body in bodies
    ]
    resource = {"attributes": attributes("service.name", service)}
    return {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": records}]}]}

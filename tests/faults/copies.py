"""Every kind of destination and sink, and what each of them has been given."""

import json
import threading
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from beacon.forward.fleet import queries
from tests.faults.rows import inside

CONFIG = """
[[forward]]
type = "jsonl"
path = "~/out/runtime.jsonl"
retention = "full"
max_bytes = 200_000
rotations = 1000

[[forward]]
type = "parquet"
location = "~/out/lake"
retention = "full"

[[forward]]
type = "otlp"
endpoint = "{url}"
retention = "full"

[[alerts.sinks]]
type = "webhook"
url = "{url}/alerts"

[[alerts.sinks]]
type = "file"
path = "~/out/alerts.jsonl"

[[alerts.sinks]]
type = "command"
argv = ["sh", "-c", "cat >> ~/paged.jsonl"]
"""


class Receiver(ThreadingHTTPServer):
    """An OTLP collector and a webhook. `taken` holds the path and body of each whole request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.taken = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        length = int(self.headers.get("Content-Length", -1))
        if length >= 0 and len(body := self.rfile.read(length)) == length:
            self.server.taken.append((self.path, body))
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *_):
        pass


class Copy(NamedTuple):
    destination: str
    id: str
    revision: int
    content: str


def deliveries(home, receiver):
    """Each record that was appended or posted anywhere, as often as it was."""
    found = Counter()
    for line in _whole_lines(home.path.glob("out/runtime.jsonl*")):
        revision = line.pop("sequence")
        found[Copy("jsonl", line["event"]["id"], revision, json.dumps(line))] += 1
    alerts = {
        "file": _whole_lines(home.path.glob("out/alerts.jsonl")),
        "command": _whole_lines(home.path.glob("paged.jsonl")),
        "webhook": [json.loads(body) for path, body in receiver.taken if path == "/alerts"],
    }
    for sink, sent in alerts.items():
        found.update(Copy(sink, alert["alert_id"], 0, alert["rule_id"]) for alert in sent)
    for path, body in receiver.taken:
        if path == "/v1/logs":
            found.update(_log_records(body))
    return found


def counted_as_documented(home, delivered):
    """The highest revision of each id, and the fleet's views of the Parquet files."""
    newest = {}
    for copy in sorted(delivered, key=lambda copy: copy.revision):
        newest[copy.destination, copy.id] = f"{copy.destination} {copy.id} {copy.content}"
    views = ["(SELECT * EXCLUDE (revision) FROM events)", "handoffs", "lineage", "alerts"]
    sql = " UNION ALL ".join(f"SELECT r::VARCHAR FROM {view} r" for view in [*views, "sessions"])
    with inside(home):
        lake = queries.query(str(home.path / "out/lake"), sql).rows
    return Counter(newest.values()) + Counter(f"parquet {row}" for (row,) in lake)


def _whole_lines(paths):
    for path in paths:
        for line in path.read_bytes().splitlines():
            # A line that a fault tore stands alone, and its record follows in full.
            with suppress(ValueError):
                yield json.loads(line)


def _log_records(body):
    for resource in ExportLogsServiceRequest.FromString(body).resource_logs:
        for record in (record for scope in resource.scope_logs for record in scope.log_records):
            values = {
                each.key: getattr(each.value, each.value.WhichOneof("value"))
                for each in record.attributes
            }
            if name := values.get("beacon.event_id") or values.get("beacon.alert_id"):
                revision = values.pop("beacon.revision")
                yield Copy("otlp", name, revision, repr(sorted(values.items())))

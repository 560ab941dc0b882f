"""Uploading to a stand-in for S3 on loopback, whose policy allows only some tables."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from tests.support.claude import ClaudeSession


class _Handler(BaseHTTPRequestHandler):
    def do_PUT(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        key = unquote(self.path).removeprefix("/team/")
        is_allowed = key.split("/")[1] in self.server.tables
        if is_allowed:
            self.server.home.write(f"lake/{key}", content)
        self.send_response(200 if is_allowed else 403)
        self.send_header("Content-Length", "0")
        self.send_header("ETag", '"1"')
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def allowed_tables(home, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.home, server.tables = home, {"events", "sessions", "links", "alerts"}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
        yield server.tables
        server.shutdown()


def test_a_policy_without_costs_holds_up_nothing_else_and_loses_no_cost(home, allowed_tables):
    def upload(session_id):
        home.configure("")
        ClaudeSession(home, session_id).prompt("Go.").reply().save()
        home.run("sync")
        home.configure('[[forward]]\ntype = "parquet"\nlocation = "s3://team"')
        return home.run("forward", "run").stderr

    def calls():
        sql = "SELECT count(*) AS calls, count(cost_usd) AS priced FROM usage"
        return home.run(
            "query", "--from", home.path / "lake", sql, "--format", "csv"
        ).stdout.split()[1]

    for session_id in "ab":
        assert "Allow this machine to write under v1/costs/" in upload(session_id)
    assert calls() == "2,0"
    allowed_tables.add("costs")
    assert upload("c") + upload("d") == ""
    assert calls() == "4,4"

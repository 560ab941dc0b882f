"""Pulling from a stand-in for S3 on loopback, which serves a folder as the bucket `team`."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from tests.support.claude import ClaudeSession

_MODIFIED = "<LastModified>2026-01-01T00:00:00Z</LastModified>"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, root = urlsplit(self.path), self.server.root
        if "list-type" in (query := parse_qs(url.query)):
            body = _listing(root, query["prefix"][0], "delimiter" in query).encode()
        else:
            self.server.fetched.append(url.path)
            body = (root / unquote(url.path).removeprefix("/team/")).read_bytes()
        self.send_response(403 if self.server.refuses else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Last-Modified", "Thu, 01 Jan 2026 00:00:00 GMT")
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _listing(root, prefix, is_shallow):
    entries = [
        f"<CommonPrefixes><Prefix>{key}/</Prefix></CommonPrefixes>"
        if is_shallow
        else f"<Contents><Key>{key}</Key><Size>{path.stat().st_size}</Size>{_MODIFIED}</Contents>"
        for path in (root / prefix).glob("*" if is_shallow else "**/*.parquet")
        for key in [path.relative_to(root)]
    ]
    return f"<ListBucketResult>{''.join(entries)}</ListBucketResult>"


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.root, server.fetched, server.refuses = tmp_path, [], False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
        yield server
        server.shutdown()


def test_each_file_of_a_bucket_is_fetched_once(laptop, desktop, bucket):
    ClaudeSession(laptop, "a").prompt("First").reply().save()
    laptop.sync()
    desktop.configure('[[pull]]\nlocation = "s3://team/lake"')
    bucket.refuses = True
    assert "S3 answered 403" in desktop.sync()
    bucket.refuses = False
    assert desktop.sync() + desktop.sync() == ""
    assert desktop.prompts() == ["First"]
    assert len(bucket.fetched) == len(set(bucket.fetched))
    assert desktop.json("endpoint", "import", "s3://team/lake")["events_emitted"] == 0
    (laptop.lake / "v2").mkdir()
    assert "Upgrade Beacon" in desktop.sync()

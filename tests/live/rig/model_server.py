"""A model on loopback that answers from a script and keeps the requests it got."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.live.rig.dialects import (
    anthropic_messages,
    chat_completions,
    gemini_content,
    openai_responses,
)
from tests.live.rig.script import next_reply

DIALECTS = {
    dialect.PATH: dialect
    for dialect in (anthropic_messages, chat_completions, gemini_content, openai_responses)
}
UNSCRIPTED_REPLY = ["Nothing to add."]


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = {}
        self.requests = []
        self._lock = threading.Lock()
        self._may_answer = threading.Event()
        self._may_answer.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @contextlib.contextmanager
    def paused(self):
        """Takes requests and holds back their replies, which keeps an agent busy."""
        self._may_answer.clear()
        try:
            yield
        finally:
            self._may_answer.set()

    def has_received(self, text):
        return any(json.dumps(text)[1:-1] in json.dumps(request) for request in self.requests)

    def answer(self, dialect, request):
        """The request's serial number, which makes the reply's ids, and the reply's events."""
        with self._lock:
            self.requests.append(request)
            serial = len(self.requests)
        self._may_answer.wait()
        reply = None
        # A request for a title quotes the prompt, and must not be given that prompt's tool calls.
        if not dialect.is_side_request(request):
            reply = next_reply(self.script, dialect.conversation(request))
        return serial, dialect.events(request, reply or UNSCRIPTED_REPLY, serial)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        dialect = DIALECTS.get(urlsplit(self.path).path)
        if dialect is None:
            self.send_error(404)
            return
        serial, events = self.server.answer(dialect, json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("request-id", f"req_{serial:06}")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

"""A local webhook that records what it accepts: `with Webhook() as hook: ... hook.alerts`.

`down()` and `up()` close and reopen its port. `status` is its answer, or a function from the body
to one. `manner` is "answer", "hang" or "drip", and `delay` slows an answer down. `headers` are
added to each answer.
"""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


class Webhook:
    def __init__(self, status=200, manner="answer", delay=0):
        self.status, self.manner, self.delay = status, manner, delay
        self.headers = {}
        self.requests = []  # all of them, each with method, path, headers and body
        self.alerts = []  # the bodies that were accepted
        self.port, self._server, self._holder = 0, None, None
        self.up()
        self.url = f"http://127.0.0.1:{self.port}/hook"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.down()
        self._holder.close()

    def sink(self, **keys):
        """Its table for config.toml."""
        keys = {"type": "webhook", "url": self.url, **keys}
        return "[[alerts.sinks]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items())

    def up(self):
        if self._holder:
            self._holder.close()
        self._server = server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        server.hook, server.closing, self.port = self, threading.Event(), server.server_port
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def down(self):
        if self._server:
            self._server.closing.set()
            self._server.shutdown()
            self._server.server_close()
            self._server = None
            # Bound and not listening: it refuses connections, and no other test is given the port.
            self._holder = socket.socket()
            self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            self._holder.bind(("127.0.0.1", self.port))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        hook, closing = self.server.hook, self.server.closing
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        seen = SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body)
        hook.requests.append(seen)
        if hook.manner == "hang":
            closing.wait()
        elif hook.manner == "drip":
            self._drip(closing)
        else:
            closing.wait(hook.delay)
            status = hook.status(body) if callable(hook.status) else hook.status
            if 200 <= status < 300:
                hook.alerts.append(body)
            self.send_response(status)
            for name, value in hook.headers.items():
                self.send_header(name, value)
            self.send_header("Location", "/moved")
            self.send_header("Content-Length", "0")
            self.end_headers()

    do_GET = do_POST

    def _drip(self, closing):
        try:
            while not closing.wait(0.05):
                self.wfile.write(b"H")
        except OSError:
            pass

    def log_message(self, *_):
        pass

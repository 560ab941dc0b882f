"""A certificate, a TLS proxy and paired devices, all on loopback.

with behind_proxy(home, site) as remote:
    phone = remote.pair("--write")           # Without a browser.
    page = remote.pair_page(browser_context) # It needs ignore_https_errors=True.
"""

import asyncio
import http.client
import json
import re
import socket
import ssl
import threading
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from websockets.sync.client import connect

from tests.support.terminals import Tab

# Chromium takes every name under .localhost to be loopback, and the other clients are told so.
NAME = "beacon.localhost"


def make_certificate(folder, name=NAME, days=30):
    """Write a self-signed certificate and its key, and return their paths."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    start, end = now - timedelta(days=30), now + timedelta(days=days)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1, start, end)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    folder.mkdir(parents=True, exist_ok=True)
    paths, pem = (folder / "certificate.pem", folder / "key.pem"), serialization.Encoding.PEM
    paths[0].write_bytes(certificate.public_bytes(pem))
    paths[1].write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return paths


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Remote:
    """The origin that devices use. `settings` are the keys of `[remote]`."""

    def __init__(self, home, port, trusted, **settings):
        self.home, self.port, self.trusted = home, port, trusted
        self.origin = f"https://{NAME}:{port}"
        self.settings = {"origin": self.origin}
        config = home.beacon_folder / "config.toml"
        self._other_tables = config.read_text().partition("[remote]")[0] if config.exists() else ""
        self.configure(**settings)

    def configure(self, **changes):
        """Change keys of `[remote]`. None removes one."""
        self.settings |= changes
        lines = [f"{k} = {json.dumps(v)}\n" for k, v in self.settings.items() if v is not None]
        self.home.beacon_folder.mkdir(parents=True, exist_ok=True)
        scratch = self.home.beacon_folder / "config.new"
        scratch.write_text(f"{self._other_tables}\n[remote]\n{''.join(lines)}")
        scratch.replace(scratch.with_suffix(".toml"))

    def link(self, *options):
        return self.home.json("remote", "pair", *options)["link"]

    def stranger(self):
        return Visitor(self)

    def pair(self, *options):
        device = self.stranger()
        response = device.redeem(self.link(*options))
        assert response.status == 200, response.text
        return device

    def pair_page(self, context, *options):
        """Pair a Playwright context, and return its new page, which shows the sessions."""
        page = context.new_page()
        page.goto(self.link(*options))
        page.get_by_role("button", name="Pair this device").click()
        page.wait_for_url(f"{self.origin}/")
        return page

    def connect(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.trusted)
        # The websocket client reads and writes in two threads. OpenSSL can then fail on the
        # tickets that TLS 1.3 sends after its handshake. The browser tests do use that version.
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        with socket.create_connection(("127.0.0.1", self.port), 60) as plain:
            return context.wrap_socket(plain, server_hostname=NAME)


class Visitor:
    """A client of the origin that sends what a browser would, and keeps its cookie."""

    def __init__(self, remote):
        self.remote, self.cookie, self.id = remote, "", None

    def ask(self, path, body=None, headers=None, method=None):
        """A header whose value is None is left out."""
        method = method or ("GET" if body is None else "POST")
        usual = {"Cookie": self.cookie or None}
        usual["Origin"] = None if method == "GET" else self.remote.origin
        sent = {k: v for k, v in (usual | (headers or {})).items() if v is not None}
        with closing(http.client.HTTPConnection(NAME, self.remote.port)) as connection:
            connection.sock = self.remote.connect()
            connection.request(method, path, body, sent)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def json(self, path):
        response = self.ask(path)
        assert response.status == 200, response.text
        return json.loads(response.text)

    def redeem(self, link, headers=None):
        response = self.ask("/api/pair", json.dumps({"code": link.partition("#")[2]}), headers)
        if response.status == 200:
            self.cookie = response.headers["Set-Cookie"].partition(";")[0]
            self.id = json.loads(response.text)["device"]["id"]
        return response

    @contextmanager
    def tab_on(self, handle, query="", **options):
        usual = {"origin": self.remote.origin, "additional_headers": {"Cookie": self.cookie}}
        # The socket has made its TLS handshake already, so the library must not make another.
        address = f"ws://{NAME}:{self.remote.port}/ws/launch/{handle}{query}"
        sock = self.remote.connect()
        with connect(address, sock=sock, close_timeout=0.2, **usual | options) as opened:
            yield Tab(opened)


@contextmanager
def behind_proxy(home, site, *, rewrites_host=False, adds=(), own_port=False, **settings):
    """Put a TLS proxy in front of the dashboard `site`, and name it in `[remote]`.

    `adds` are header lines for each request. With `own_port`, the proxy's target is `listen`.
    """
    target = free_port() if own_port else int(site.address.rpartition(":")[2])
    if own_port:
        settings["listen"] = f"127.0.0.1:{target}"
    certificate, key = make_certificate(home.path.parent / "proxy")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)

    def rewrite(head):
        if rewrites_host:
            head = re.sub(r"(?im)^host:[^\r]*", f"Host: 127.0.0.1:{target}", head)
        # One request on each connection means that only its first head has to be found.
        if not re.search(r"(?im)^upgrade:", head):
            head = re.sub(r"(?im)^connection:.*\n", "", head)[:-2] + "Connection: close\r\n\r\n"
        return head[:-2] + "".join(f"{line}\r\n" for line in adds) + "\r\n"

    with _proxy(context, target, rewrite) as port:
        yield Remote(home, port, certificate, **settings)


def with_certificate(home, **settings):
    """Make the dashboard listen with TLS itself. `Remote.link` waits until it does."""
    certificate, key = make_certificate(home.path.parent / "tls")
    port, files = free_port(), {"certificate": str(certificate), "key": str(key)}
    return Remote(home, port, certificate, listen=f"127.0.0.1:{port}", **files | settings)


@contextmanager
def _proxy(context, target, rewrite):
    async def copy(reader, writer):
        with suppress(OSError), closing(writer):
            while data := await reader.read(1 << 16):
                writer.write(data)
                await writer.drain()

    async def relay(reader, writer):
        with suppress(OSError, EOFError, asyncio.CancelledError), closing(writer):
            head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
            answers, requests = await asyncio.open_connection("127.0.0.1", target)
            requests.write(rewrite(head).encode("latin-1"))
            await asyncio.gather(copy(reader, requests), copy(answers, writer))

    async def serve(bound):
        server = await asyncio.start_server(relay, sock=bound, ssl=context)
        await asyncio.to_thread(stopping.wait)
        server.close()

    stopping, bound = threading.Event(), socket.create_server(("127.0.0.1", 0))
    thread = threading.Thread(target=lambda: asyncio.run(serve(bound)), daemon=True)
    thread.start()
    try:
        yield bound.getsockname()[1]
    finally:
        stopping.set()
        thread.join()

"""Sends one HTTP POST, which ends by a deadline and follows no redirect."""

import os
import socket
import ssl
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from http.client import HTTPException
from threading import Timer
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from requests import Request, RequestException
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

from ..retry_after import parse_retry_after, pause_phrase
from .errors import Refused, TimedOut, Undelivered, cause

# These statuses describe the sink as a whole, so there is no use in offering it the next alert.
_SINK_UNAVAILABLE = {401, 404, 405, 407, 410, 429, 502, 503, 504}


class _Adapter(HTTPAdapter):
    """A transport that another thread can abort, and that trusts the system's certificates.

    The timeout of `requests` starts again with each byte, so it never ends a reply that trickles.
    """

    _connection: Any = None

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        connection_class = pool.ConnectionCls

        def connect(**settings: Any) -> Any:
            self._connection = connection_class(**settings)
            return self._connection

        pool.ConnectionCls = connect
        return pool

    def cert_verify(self, *arguments: Any, **options: Any) -> None:
        """Name no CA bundle, so that urllib3 verifies against the system's, with a company's CA.

        Only a Python with no certificates, as python.org's for macOS, uses those of `requests`.
        """
        if not _has_system_certificates():
            super().cert_verify(*arguments, **options)  # pyright: ignore[reportUnknownMemberType]

    def abort(self) -> None:
        if self._connection and (open_socket := self._connection.sock):
            with suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)


def post(url: str, headers: Mapping[str, str], body: bytes, deadline: float) -> None:
    """Post `body`, and raise `Undelivered` unless a 2xx answer comes before the deadline."""
    all_headers = {"Content-Type": "application/json", "User-Agent": "beacon", **headers}
    seconds = max(deadline - time.monotonic(), 0.01)
    # An adapter without a session follows no redirect and reads no `.netrc`.
    adapter = _Adapter()
    timer = Timer(seconds, adapter.abort)
    timer.daemon = True
    timer.start()
    try:
        request = Request("POST", url, data=body).prepare()
        # These are sent as configured: `prepare` respells a URL, which may break its signature.
        request.url = url
        request.headers.update(all_headers)
        with closing(adapter), adapter.send(request, timeout=seconds, proxies=_proxy(url)) as reply:
            status, retry_after = reply.status_code, reply.headers.get("Retry-After")
    except (OSError, HTTPError) as error:
        if time.monotonic() >= deadline:
            raise TimedOut from None
        original = _unwrap(error)
        if isinstance(original, ConnectionResetError | BrokenPipeError | HTTPException):
            raise Refused(f"it broke off its answer: {cause(original)}") from None
        raise Undelivered(f"cannot reach it: {cause(original)}") from None
    finally:
        timer.cancel()
    if 300 <= status < 400:
        raise Undelivered(f"it redirects (HTTP {status}), so give the final address as url")
    if not 200 <= status < 300:
        failure = Undelivered if status in _SINK_UNAVAILABLE else Refused
        if retry_at := parse_retry_after(retry_after):
            raise failure(f"it answered HTTP {status}, and {pause_phrase(retry_at)}", retry_at)
        raise failure(f"it answered HTTP {status}")


def _has_system_certificates() -> bool:
    paths = ssl.get_default_verify_paths()
    return bool(paths.cafile or (paths.capath and os.listdir(paths.capath)))


def _proxy(url: str) -> dict[str, str]:
    """Return the proxy for `url` by its scheme. `requests` would also obey `all_proxy`."""
    scheme, host = urlsplit(url)[:2]
    proxy = getproxies().get(scheme)
    if not proxy or proxy_bypass(host):
        return {}
    # A tunnel is asked for in plain HTTP, however `https_proxy` spells the proxy's scheme.
    if scheme == "https" or "://" not in proxy:
        proxy = f"http://{proxy.split('://')[-1]}"
    return {scheme: proxy}


def _unwrap(error: BaseException) -> BaseException:
    """Return the system's error from inside those of `requests` and urllib3, which quote URLs."""
    while isinstance(error, RequestException | HTTPError) and error.__context__:
        error = error.__context__
    return error

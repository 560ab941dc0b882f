"""What `requests` would do by default, and a webhook must not."""

import ssl
import subprocess
import time

import pytest

from beacon.forward.sinks.errors import Undelivered
from beacon.forward.sinks.webhook import post


def send(url, **headers):
    post(url, headers, b"{}", time.monotonic() + 5)


def test_no_credentials_are_taken_from_netrc(home, hook):
    home.write(".netrc", "default login me password s3cret").chmod(0o600)
    send(hook.url)
    assert "Authorization" not in hook.requests[0].headers


def test_the_path_and_the_headers_are_sent_as_configured(hook):
    send(f"{hook.url}/../%7Ea?sig=%41%2F", Key=" padded")
    assert hook.requests[0].path == "/hook/../%7Ea?sig=%41%2F"
    assert hook.requests[0].headers["Key"] == "padded"


@pytest.mark.parametrize("variables", [["all_proxy"], ["https_proxy"], ["http_proxy", "no_proxy"]])
def test_a_proxy_that_is_not_for_this_url_is_left_out(webhooks, monkeypatch, variables):
    proxy, target = webhooks(), webhooks()
    for name in variables:
        monkeypatch.setenv(name, "127.0.0.1" if name == "no_proxy" else proxy.url)
    send(target.url)
    assert (len(proxy.requests), len(target.requests)) == (0, 1)


@pytest.fixture
def certificate(hook, tmp_path):
    """Make `hook` serve HTTPS, and return its certificate."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    hook._server.socket = context.wrap_socket(hook._server.socket, server_side=True)
    return certificate


def test_requests_certificates_are_used_only_if_the_system_has_none(
    hook, certificate, tmp_path, monkeypatch
):
    url, folder = hook.url.replace("http", "https"), tmp_path / "certs"
    folder.mkdir()
    monkeypatch.setattr("requests.adapters.DEFAULT_CA_BUNDLE_PATH", str(certificate))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    monkeypatch.setenv("SSL_CERT_DIR", str(folder))
    send(url)
    (folder / "company.pem").touch()
    with pytest.raises(Undelivered, match="CERTIFICATE_VERIFY_FAILED"):
        send(url)


def test_a_certificate_is_checked_against_the_system_s_store(hook, certificate, monkeypatch):
    url = hook.url.replace("http", "https")
    with pytest.raises(Undelivered, match="CERTIFICATE_VERIFY_FAILED"):
        send(url)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    send(url)
    with pytest.raises(Undelivered, match="mismatch"):
        send(url.replace("127.0.0.1", "localhost"))
    assert len(hook.requests) == 1

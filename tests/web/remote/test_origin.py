"""A request through the proxy or the devices' port is never local, and settings apply at once."""

import http.client
import socket
import ssl
import subprocess
from contextlib import ExitStack, closing, suppress

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from beacon.web.auth import new_ticket
from tests.support.dashboard import dashboard_of
from tests.support.doctor import checks
from tests.support.remote import NAME, behind_proxy, free_port, make_certificate, with_certificate
from tests.support.terminals import tab_on
from tests.support.waiting import eventually

PROXIES = {
    "keeps Host": {},
    "adds X-Forwarded-For": {"rewrites_host": True, "adds": ["X-Forwarded-For: 127.0.0.1"]},
    "adds Forwarded": {"rewrites_host": True, "adds": ["Forwarded: for=127.0.0.1"]},
    "leaves no sign, but has its own port": {"rewrites_host": True, "own_port": True},
    "is Beacon itself": None,
}


def local_cookies(site, *ports):
    ports = (*ports, site.address.rpartition(":")[2], None)
    return "; ".join(f"beacon_{port}={site.token}" for port in ports)


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def remote_checks(home, code):
    found = checks(home, code=code)
    return [(each["status"], each["message"]) for each in found if each["name"] == "remote"]


@pytest.mark.parametrize("proxy", PROXIES.values(), ids=PROXIES)
def test_the_token_its_cookie_and_tickets_are_worthless_at_the_origin(home, site, handle, proxy):
    with ExitStack() as stack:
        if proxy is None:
            remote = with_certificate(home)
        else:
            remote = stack.enter_context(behind_proxy(home, site, **proxy))
        phone, stranger, ticket = remote.pair("--write"), remote.stranger(), new_ticket()
        bearer = {"Authorization": f"Bearer {site.token}"}
        for disguise in ({}, {"Host": site.address}, {"Origin": site.url}):
            if "Host" in disguise and proxy == {}:
                continue  # This proxy passes any Host on, and adds nothing.
            for proof in (bearer, {"Cookie": local_cookies(site, remote.port)}):
                assert stranger.ask("/api/sessions", headers=proof | disguise).status in (401, 403)
            for secret in (site.token, ticket):
                refused = stranger.ask(f"/?token={secret}", headers=disguise)
                assert (refused.status in (401, 403), refused.headers["Set-Cookie"]) == (True, None)
        with pytest.raises(InvalidStatus), stranger.tab_on(handle, additional_headers=bearer):
            pass
        assert phone.ask(f"/api/launch/{handle}", headers=bearer, method="DELETE").status == 403
        assert phone.json("/api/sessions")["total"] == 1
        with phone.tab_on(handle) as tab:
            tab.sees("ready>")
        assert site.ask(f"/?token={ticket}").status == 303


def test_a_proxy_that_leaves_no_sign_is_known_by_what_the_browser_sends(home, site, handle):
    with behind_proxy(home, site, rewrites_host=True) as remote:
        assert "Pair this device" in remote.stranger().ask("/pair").text
        phone, cookies = remote.pair(), local_cookies(site)
        both = {"Cookie": f"{cookies}; {phone.cookie}"}
        assert phone.ask("/api/projects", headers=both).status == 403
        for sign in ({"Referer": f"{remote.origin}/"}, {"Origin": remote.origin}):
            asked = remote.stranger().ask("/api/sessions", headers={"Cookie": cookies} | sign)
            assert asked.status == 401
        with phone.tab_on(handle) as tab:
            tab.sees("ready>")


def test_a_request_as_an_older_nginx_sends_it_is_not_local(site, remote):
    head = f"GET /api/sessions HTTP/1.0\r\nHost: {site.address}\r\nConnection: close\r\n"
    with socket.create_connection(("127.0.0.1", int(site.address.rpartition(":")[2]))) as raw:
        raw.sendall(f"{head}Authorization: Bearer {site.token}\r\n\r\n".encode())
        assert b" 401 " in raw.recv(100)


def test_a_credential_is_no_token_and_an_ssh_tunnel_still_works(site, remote):
    phone = remote.pair("--write")
    credential = phone.cookie.partition("=")[2]
    assert (
        site.ask("/api/sessions", headers={"Authorization": f"Bearer {credential}"}).status == 401
    )
    as_device = {"Authorization": "", "Cookie": phone.cookie}
    assert site.ask("/api/projects", headers=as_device).status == 403
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert site.ask("/api/projects", headers=tunnel).status == 200


def test_a_foreign_origin_or_host_is_refused(remote, handle):
    phone = remote.pair("--write")
    plain = remote.origin.replace("https", "http")
    for origin in ("https://other.example", plain, f"https://{NAME}", "null"):
        assert phone.ask("/api/sessions", headers={"Origin": origin}).status == 403
        with pytest.raises(InvalidStatus, match="403"), phone.tab_on(handle, origin=origin):
            pass
    with pytest.raises(InvalidStatus, match="403"), phone.tab_on(handle, origin=None):
        pass
    for host in ("other.example", f"{NAME}.other.example", f"{NAME}:1"):
        assert phone.ask("/api/sessions", headers={"Host": host}).status == 403


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"origin": None}, 403),
        ({"origin": "https://elsewhere.localhost"}, 403),
        ({"allow_terminal_view": False}, 403),
        ({"alow_terminal_view": False}, 503),
    ],
    ids=["off", "moved", "hidden", "broken"],
)
def test_a_change_of_settings_closes_a_devices_viewer_only(site, remote, handle, change, status):
    phone, before = remote.pair(), remote.settings.copy()
    with phone.tab_on(handle) as tab, tab_on(site, handle, "?take") as local:
        tab.sees("ready>")
        remote.configure(**change)
        with pytest.raises(ConnectionClosed, match="1008"):
            tab.until(lambda: False)
        assert local.answer("echo here") == "here"
    assert phone.ask("/api/launch/sessions").status == status
    with pytest.raises(InvalidStatus), phone.tab_on(handle):
        pass
    assert len(site.terminals()) == 1
    remote.configure(**dict.fromkeys(change) | before)
    assert len(phone.json("/api/launch/sessions")["sessions"]) == 1


def test_without_an_origin_the_token_works_as_it_did_behind_any_forwarder(site):
    assert site.ask("/api/sessions", headers={"X-Forwarded-For": "127.0.0.1"}).status == 200
    assert site.ask("/api/pair", "{}").status == 404


def test_the_port_opens_moves_and_closes_without_a_restart(home, site):
    remote = with_certificate(home)
    phone, old_port = remote.pair(), remote.port
    plain = http.client.HTTPConnection("127.0.0.1", old_port, timeout=60)
    with closing(plain), pytest.raises((OSError, http.client.HTTPException)):  # noqa: PT012
        plain.request("GET", "/pair")
        plain.getresponse()

    remote.port = free_port()
    remote.origin = f"https://{NAME}:{remote.port}"
    remote.configure(origin=remote.origin, listen=f"127.0.0.1:{remote.port}")
    eventually(lambda: is_listening(remote.port))
    assert (phone.ask("/").status, is_listening(old_port)) == (200, False)
    remote.configure(origin=None)
    eventually(lambda: not is_listening(remote.port))
    assert site.ask("/").status == 200


def test_a_renewed_certificate_is_used_and_drops_no_viewer(home, site, handle):
    remote = with_certificate(home)
    phone = remote.pair("--write")

    def is_trusted():
        with suppress(ssl.SSLCertVerificationError), remote.connect():
            return True
        return False

    with phone.tab_on(handle, "?take") as tab:
        tab.sees("ready>")
        make_certificate(remote.trusted.parent, days=90)
        eventually(is_trusted)
        assert tab.answer("echo here") == "here"


def test_clients_that_never_start_their_handshake_keep_no_device_out(home, site):
    remote = with_certificate(home)
    phone = remote.pair()
    with ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(socket.create_connection(("127.0.0.1", remote.port)))
        assert phone.ask("/").status == 200


def test_a_second_server_takes_the_port_when_the_first_stops(home, site):
    phone = with_certificate(home).pair()
    with dashboard_of(home):
        site.process.terminate()
        site.process.wait()
        eventually(lambda: is_listening(phone.remote.port))
        assert phone.ask("/").status == 200


def test_a_taken_port_is_a_warning_and_is_opened_once_it_is_free(home):
    remote = with_certificate(home)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        socket.create_server(("127.0.0.1", remote.port)) as other,
        home.start("dashboard", "--port", "0", "--no-open", **streams) as server,
    ):
        try:
            assert "Dashboard:" in server.stdout.readline()
            assert f"cannot listen on port {remote.port}" in server.stderr.readline()
            status, message = remote_checks(home, code=1)[1]
            assert (status, "`listen` under [remote]" in message) == ("fail", True)
            other.close()
            assert remote.pair().ask("/").status == 200
            assert {status for status, _ in remote_checks(home, code=0)} == {"ok"}
        finally:
            server.terminate()


def test_doctor_and_pair_explain_a_bad_certificate_or_key(home, tmp_path):
    remote = with_certificate(home)
    good = remote.settings.copy()

    def files(folder, **options):
        certificate, key = map(str, make_certificate(tmp_path / folder, **options))
        return {"certificate": certificate, "key": key}

    for change, words in [
        ({"certificate": str(tmp_path / "missing")}, "No such file"),
        ({"key": str(tmp_path)}, "not a file"),
        ({"certificate": good["key"]}, "not a certificate"),
        ({"key": files("another")["key"]}, "not the private key"),
        (files("old", days=-1), "has expired"),
        (files("foreign", name="other.example"), f"not valid for '{NAME}'"),
    ]:
        remote.configure(**good | change)
        status, message = remote_checks(home, code=1)[0]
        assert (status, words in message) == ("fail", True), message
        assert words in home.run("remote", "pair").stderr
    remote.configure(**files("soon", days=2))
    assert "expires on" in remote_checks(home, code=0)[0][1]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('origin = "http://beacon.localhost"', "must be https://"),
        ('origin = "https://beacon.localhost/beacon"', "with no path"),
        ('origin = "https://me@beacon.localhost"', "must be https://"),
        ('origin = "https://beacon.localhost:99999"', "must be https://"),
        ('listen = "0.0.0.0:8443"', "plain HTTP only on loopback"),
        ('listen = "[::]:8443"', "plain HTTP only on loopback"),
        ('listen = "beacon.localhost:8443"', "an IP address and a port"),
        ('listen = "127.0.0.1"', "an IP address and a port"),
        ('certificate = "/c.pem"', "set together"),
        ('certificate = "/c.pem"\nkey = "/k.pem"', "needs an address"),
        ('listen = "127.0.0.1:1"\ncertificate = "c.pem"\nkey = "/k.pem"', "full path"),
        ('control_idle_timeout = "0s"', "longer than zero"),
        ('control_time_limit = "soon"', "not a duration"),
    ],
)
def test_a_mistake_in_the_table_is_named(home, table, words):
    home.configure(f"[remote]\n{table}\n")
    assert words in home.run("remote", "pair", code=1).stderr

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.dashboard import HOSTILE, dashboard_of
from tests.support.remote import behind_proxy
from tests.support.terminals import stand_ins, tab_on

ORIGIN = '[remote]\norigin = "https://beacon.localhost"\n'


def actions(home):
    return [(each["action"], each["device_name"]) for each in home.json("remote", "log")["entries"]]


def test_a_link_pairs_one_browser_and_no_secret_is_stored(home, remote):
    link, phone = remote.link("--name", "My phone"), remote.stranger()
    assert re.fullmatch(f"{remote.origin}/pair#[0-9a-f]{{32}}", link)
    assert phone.ask("/").status == 401
    assert [phone.ask("/pair", method=method).status for method in ("GET", "HEAD")] == [200, 200]
    attributes = phone.redeem(link).headers["Set-Cookie"].lower().split("; ")
    assert {"secure", "httponly", "samesite=strict", "path=/"} < set(attributes)
    assert "Round the cart" in phone.ask("/").text
    assert remote.stranger().redeem(link).status == 403

    [listed] = home.json("remote", "list")["devices"]
    assert (listed["id"], listed["name"], listed["may_type"]) == (phone.id, "My phone", False)
    assert re.search(f"{phone.id} +My phone +read-only", home.run("remote", "list").stdout)
    secrets = [phone.cookie.partition("=")[2], remote.link().partition("#")[2]]
    for file in filter(lambda path: path.is_file(), home.beacon_folder.rglob("*")):
        assert not any(secret.encode() in file.read_bytes() for secret in secrets), file


def test_of_several_browsers_that_use_one_link_at_once_only_one_is_paired(remote):
    link = remote.link()
    with ThreadPoolExecutor() as pool:
        statuses = pool.map(lambda _: remote.stranger().redeem(link).status, range(6))
    assert sorted(statuses) == [200, *[403] * 5]


def test_a_code_lasts_five_minutes(home, remote):
    made, path = home.json("remote", "pair"), home.beacon_folder / "devices.json"
    left = datetime.fromisoformat(made["expires_at"]) - datetime.now(UTC)
    assert timedelta(minutes=4) < left <= timedelta(minutes=5)
    past = (datetime.now(UTC) - timedelta(seconds=1)).isoformat()
    path.write_text(re.sub(r'(?<="expires_at":")[^"]+', past, path.read_text()))
    assert remote.stranger().redeem(made["link"]).status == 403
    assert home.json("remote", "list") == {"devices": []}


def test_a_bad_request_to_pair_does_not_use_the_code_up(remote):
    link, phone = remote.link(), remote.stranger()
    for origin in ("https://other.example", "null", None):
        assert phone.redeem(link, {"Origin": origin}).status == 403
    bodies = ["", "[]", '{"code": 1}', b'{"code": "\xff"}', "[" * 1000, "x" * 5000, '{"code": ""}']
    assert [phone.ask("/api/pair", body).status for body in bodies] == [*[400] * 5, 413, 403]
    assert phone.ask(f"/api/pair?code={link.partition('#')[2]}").status == 401
    assert phone.redeem(link).status == 200


def test_failed_attempts_are_limited_whatever_address_they_claim(remote):
    phone, link = remote.pair(), remote.link()
    statuses = [
        remote.stranger().redeem("#wrong", {"X-Forwarded-For": f"192.0.2.{number}"}).status
        for number in range(11)
    ]
    assert statuses == [*[403] * 10, 429]
    refused = remote.stranger().redeem(link)
    assert (refused.status, 0 < int(refused.headers["Retry-After"]) <= 60) == (429, True)
    assert phone.ask("/").status == 200


def test_pairing_again_replaces_the_credential(home, remote, handle):
    phone = remote.pair("--name", "phone")
    old_cookie, old_id = phone.cookie, phone.id
    with phone.tab_on(handle) as tab:
        tab.sees("ready>")
        assert phone.redeem(remote.link("--write")).status == 200
        with pytest.raises(ConnectionClosed):
            tab.until(lambda: False)
    assert phone.ask("/", headers={"Cookie": old_cookie}).status == 401
    [listed] = home.json("remote", "list")["devices"]
    assert (listed["id"], listed["name"], listed["may_type"]) == (old_id, "phone", True)


def test_revoking_closes_the_connections_in_every_server(home, site, remote, handle):
    phone, other = remote.pair("--name", "phone", "--write"), remote.pair("--name", "tablet")
    with dashboard_of(home, stand_ins(home)) as second:
        launch = {"to": "claude", "project": str(home.path)}
        as_phone = {"origin": remote.origin, "additional_headers": {"Cookie": phone.cookie}}
        with (
            phone.tab_on(handle, "?take") as first_tab,
            tab_on(second, second.json("/api/launch", launch)["handle"], **as_phone) as second_tab,
            other.tab_on(handle) as other_tab,
        ):
            for tab in (first_tab, second_tab, other_tab):
                tab.sees("ready>")
            assert "Revoked phone" in home.run("remote", "revoke", "PHONE").stdout
            for tab in (first_tab, second_tab):
                with pytest.raises(ConnectionClosed, match=r"1008.*revoked"):
                    tab.types("touch typed-too-late\n").until(lambda: False)
            with tab_on(site, handle, "?take") as local:
                assert local.answer("echo still here") == "still here"
            other_tab.sees("still here")
    assert not (home.path / "typed-too-late").exists()
    assert phone.ask("/api/sessions").status == 401
    with pytest.raises(InvalidStatus, match="401"), phone.tab_on(handle):
        pass
    recorded = [each for each in actions(home) if each[0] != "takeover"]
    assert recorded == [("paired", "phone"), ("paired", "tablet"), ("revoked", "phone")]


def test_revoke_needs_one_device_or_all(home, remote):
    first, _ = remote.pair("--name", "phone"), remote.pair("--name", "phone")
    unused = remote.link()
    assert first.id in home.run("remote", "revoke", "phone", code=1).stderr
    assert "remote list" in home.run("remote", "revoke", "", code=1).stderr
    assert "--all" in home.run("remote", "revoke", code=1).stderr
    assert [each["id"] for each in home.json("remote", "revoke", first.id)["revoked"]] == [first.id]
    home.configure("[remote")
    assert len(home.json("remote", "revoke", "--all")["revoked"]) == 1
    remote.configure()
    assert remote.stranger().redeem(unused).status == 403


def test_a_restore_does_not_bring_a_revoked_device_back(home, remote, tmp_path):
    phone = remote.pair()
    home.run("backup", tmp_path / "before")
    home.run("remote", "revoke", phone.id)
    home.run("restore", tmp_path / "before")
    assert phone.ask("/").status == 401
    assert [action for action, _ in actions(home)] == ["paired", "revoked"]


def test_takeovers_cannot_push_a_pairing_out_of_the_record(home, remote):
    phone, path = remote.pair("--name", "phone"), home.beacon_folder / "devices-record.jsonl"
    line = path.read_text()
    path.write_text(f"{line}damaged\n{line.replace('paired', 'takeover') * 600}")
    home.run("remote", "revoke", phone.id)
    assert [action for action, _ in actions(home)] == ["paired", *["takeover"] * 500, "revoked"]


def test_a_damaged_list_of_devices_admits_none(home, site, remote):
    phone = remote.pair()
    (home.beacon_folder / "devices.json").write_text("{")
    refused = phone.ask("/api/sessions")
    assert (refused.status, str(home.path) in refused.text) == (503, False)
    assert site.ask("/").status == 200
    assert "is damaged" in home.run("remote", "list", code=1).stderr


def test_pair_says_what_keeps_its_link_from_working(home):
    assert "no origin under [remote]" in home.run("remote", "pair", code=1).stderr
    home.configure(ORIGIN)
    said = home.run("remote", "pair").stderr
    assert "no server is serving https://beacon.localhost" in said
    assert "adds X-Forwarded-For" in said
    with dashboard_of(home) as site, behind_proxy(home, site, own_port=True) as remote:
        assert json.loads(home.run("remote", "pair", "--json").stdout)["warnings"] == []
        remote.configure(allow_terminal_view=False)
        assert "cannot type" in home.run("remote", "pair", "--write").stderr


@pytest.mark.parametrize("name", ["", " ", "a\x1b[2Jb", "a\u202eb", "\udcff", HOSTILE])
def test_a_name_that_cannot_be_shown_is_refused(home, name):
    home.configure(ORIGIN)
    assert "printable" in home.run("remote", "pair", "--name", name, code=1).stderr

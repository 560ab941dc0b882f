"""A device reads, and can do nothing else, even if it may type."""

import re
from html import unescape

from starlette.routing import Mount, Route

from beacon.web.app import create_app
from tests.support.dashboard import lay_history

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
PAGES = {"/", "/session/{id:path}", "/lineage", "/alerts", "/alerts/{id}", "/usage", "/health"}
DATA = {"sessions", "session/{id:path}", "step/{id}", "lineage", "alerts", "health"}
TERMINALS = {"/terminals", "/terminals/screen", "/xterm/{name}", "/api/launch/sessions"}
TERMINALS |= {"/api/terminal/setup", "/api/terminal/layout"}


def routes():
    app = create_app("token", dict, list, None)
    while not hasattr(app, "routes"):
        app = app._app
    return [route for route in app.routes if isinstance(route, Route | Mount)]


def files_of(home):
    found = (path for path in home.path.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in found}


def walk(device, handle):
    """Ask for every route with each of its methods, and return the answers that are not 403."""
    answers = {}
    for route in routes():
        address = re.sub(r"\{\w+(:path)?\}", "the-source", route.path.replace("{handle}", handle))
        address += "/page.js" * isinstance(route, Mount)
        for method in getattr(route, "methods", METHODS):
            response = device.ask(address, None if method in METHODS[:2] else "{}", method=method)
            if response.status != 403:
                answers[method, route.path] = response
    return answers


def test_every_route_that_is_not_for_reading_refuses_a_device(home, site, remote, handle):
    phone = remote.pair("--write")
    before = files_of(home)
    answers = walk(phone, handle)
    readable = PAGES | {f"/api/{name}" for name in DATA} | {"/static"}
    assert set(answers) == {(how, path) for how in METHODS[:2] for path in readable | TERMINALS}
    assert all(response.status < 500 for response in answers.values())
    assert not [key for key, response in answers.items() if site.token in response.text]
    assert files_of(home) == before
    assert len(site.terminals()) == 1

    remote.configure(allow_terminal_view=False)
    assert {path for _, path in walk(phone, handle)} == readable
    assert "terminals" not in phone.ask("/").text.lower()


def test_a_browser_that_is_not_paired_gets_only_the_pairing_pages_files(remote, handle):
    answers = walk(remote.stranger(), handle)
    assert {path for (_, path), response in answers.items() if response.status != 401} == {
        "/static"
    }
    for path in ("/static/terminals.js", "/static/page.js/../../api/sessions", "/pair/../usage"):
        assert remote.stranger().ask(path).status == 401


def test_no_link_on_a_devices_pages_leads_to_a_refusal(home, remote):
    lay_history(home)
    phone, waiting, seen = remote.pair(), ["/", "/?q=cart"], set()
    while waiting:
        response = phone.ask(address := waiting.pop())
        assert response.status == 200, address
        for link in map(unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', response.text)):
            if (path := link.partition("?")[0]) not in seen:
                seen.add(path)
                waiting.append(link)
        if address.startswith(("/alerts", "/lineage", "/session")):
            main = response.text.partition("<main")[2].partition("</main>")[0]
            assert set(re.findall(r"<button[^>]*>([^<]*)", main)) <= {"Search", "Filter", "Watch"}
    assert {"/terminals", "/session/reads-a-secret"} < seen
    assert any(path.startswith("/alerts/") for path in seen)


def test_health_shows_a_device_no_text_from_the_config(home, site, remote):
    sink = 'type = "webhook"\nurl = "https://s3cret.localhost/"\nheaders_env = "UNSET"'
    config = home.beacon_folder / "config.toml"
    home.configure(f"{config.read_text()}\n[[alerts.sinks]]\n{sink}\n")
    assert "s3cret" in site.ask("/api/health").text
    found = remote.pair().json("/api/health")
    assert "s3cret" not in str(found)
    assert ("sinks", "warn") in [(check["name"], check["status"]) for check in found["checks"]]

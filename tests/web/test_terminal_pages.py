import json

from tests.handoff.agents import program
from tests.support.claude import ClaudeSession
from tests.support.dashboard import dashboard_of
from tests.support.store import sync

LAYOUT = "/api/terminal/layout"
TILE = {"id": "0123456789abcdef", "x": 6, "y": 0, "w": 6, "h": 10}


def test_the_layout_outlives_the_server_and_a_bad_one_changes_nothing(home):
    def put(*tiles, version=1):
        body = json.dumps({"version": version, "tiles": tiles})
        return dashboard.ask(LAYOUT, body, method="PUT").status

    with dashboard_of(home) as dashboard:
        assert put(TILE) == 200
        for change in ({"w": 7}, {"x": -1}, {"h": 41}, {"id": "../x"}, {"y": "0"}, {"more": 1}):
            assert put(TILE | change) == 400
        assert (put(TILE, TILE), put(version=2), put(*[TILE] * 500)) == (400, 400, 413)
    with dashboard_of(home) as dashboard:
        assert dashboard.json(LAYOUT) == {"version": 1, "tiles": [TILE]}
        (home.beacon_folder / "state/workspace.json").write_text("{")
        assert dashboard.json(LAYOUT)["tiles"] == []


def test_only_the_frame_allows_inline_styles_and_config_removes_the_buttons(home):
    ClaudeSession(home, "one", cwd=home.path).prompt("Round the cart.").reply().save()
    sync()
    offers = ("Launch here", "Reopen in", "Jump in", "/terminals", "Install in terminal")

    def offered():
        text = dashboard.ask("/session/one").text + dashboard.ask("/session/one/continue").text
        return tuple(offer for offer in offers if offer in text)

    with dashboard_of(home) as dashboard:
        assert "unsafe" not in dashboard.ask("/session/one").headers["Content-Security-Policy"]
        policy = dashboard.ask("/terminals/screen").headers["Content-Security-Policy"].split("; ")
        assert [rule for rule in policy if "unsafe" in rule] == ["style-src 'self' 'unsafe-inline'"]
        assert offered() == offers
        home.configure("[terminal]\nallow_install = false")
        assert offered() == offers[:-1]
        home.configure("[handoff]\nallow_dashboard_launch = false")
        assert offered() == ()
        for path in ("/terminals", "/terminals/screen", LAYOUT):
            assert dashboard.ask(path).status == 503
        assert dashboard.ask("/api/terminal/setup", "{}").status == 503


def test_files_without_the_pinned_hash_are_neither_installed_nor_served(home, tmp_path):
    lib = "node_modules/@xterm/xterm/lib"
    npm = f'echo "$@" > ~/asked; /bin/mkdir -p {lib}; echo "other()" > {lib}/xterm.mjs'
    program(tmp_path / "tools/npm", npm.replace("~", str(home.path)))
    home.write(".beacon/endpoint/xterm/xterm.css", "changed")
    with dashboard_of(home, tmp_path / "tools") as dashboard:
        assert "pinned hash" in dashboard.ask("/api/terminal/setup", "{}").text
        assert "--ignore-scripts" in (home.path / "asked").read_text()
        assert not list(home.beacon_folder.rglob("*.mjs"))
        assert not dashboard.json("/api/terminal/setup")["ready"]
        for name in ("xterm.mjs", "xterm.css", "setup.lock"):
            assert dashboard.ask(f"/xterm/{name}").status == 404
        program(tmp_path / "tools/npm", "echo no network >&2; exit 1")
        assert "no network" in dashboard.ask("/api/terminal/setup", "{}").text
        (tmp_path / "tools/npm").unlink()
        assert "Install Node.js" in dashboard.ask("/api/terminal/setup", "{}").text

import os
import subprocess
from contextlib import contextmanager

import pytest

from beacon.core.fs.folders import from_windows
from tests.support.claude import ClaudeSession
from tests.support.dashboard import Dashboard
from tests.support.store import sync
from tests.support.terminals import tab_on

RECEIVERS = """
[[alerts.sinks]]
type = "webhook"
url = "http://127.0.0.1:1/"
headers_env = "SINK_HEADERS"
[[forward]]
type = "otlp"
endpoint = "http://127.0.0.1:1/"
"""


@contextmanager
def served(home, agents, env, **options):
    ClaudeSession(home, "the-source", cwd=home.path).prompt("Round the cart.").reply().save()
    sync()
    env |= {"PATH": os.pathsep.join([str(agents), os.environ["PATH"].split(os.pathsep)[0]])}
    command = ("dashboard", "--port", 0, "--no-open")
    with home.start(
        *command, env=env, fork=False, stdout=subprocess.PIPE, text=True, **options
    ) as server:
        try:
            yield Dashboard(server.stdout.readline().split()[-1], server)
        finally:
            server.terminate()


def launch(dashboard, project):
    return dashboard.json("/api/launch", {"to": "codex", "project": str(project)})["handle"]


def test_an_agent_gets_the_servers_umask_and_the_users_keys_but_not_beacons(home, agents):
    home.configure(RECEIVERS)
    own = ("BEACON_OTLP_TOKEN", "SINK_HEADERS", "OTEL_EXPORTER_OTLP_LOGS_HEADERS")
    secrets = dict.fromkeys((*own, "OPENAI_API_KEY"), "a=s3cret")
    with (
        served(home, agents, secrets, umask=0o077) as dashboard,
        tab_on(dashboard, launch(dashboard, home.path)) as tab,
    ):
        assert tab.answer("umask") == "0077"
        assert tab.answer("env | grep s3c''ret") == "OPENAI_API_KEY=a=s3cret"


def test_a_mistake_in_the_config_stops_launches_but_not_watching_or_stopping(home, dashboard):
    handle = launch(dashboard, home.path)
    home.configure("[terminal]\nmax_concurent = 3")
    refused = dashboard.ask("/api/session/the-source/launch", "{}")
    assert (refused.status, "max_concurent" in refused.text) == (400, True)
    assert "terminals.js" in dashboard.ask("/").text
    with tab_on(dashboard, handle) as tab:
        assert tab.answer("echo here") == "here"
    assert dashboard.ask(f"/api/launch/{handle}", method="DELETE").status == 200
    assert dashboard.terminals() == []


def test_a_mistake_in_the_config_does_not_turn_terminals_on(home, dashboard):
    home.configure("[handoff]\nallow_dashboard_launch = false")
    assert dashboard.ask("/api/launch/sessions").status == 503
    home.configure("[handoff]\nallow_dashboard_launch = fals")
    assert dashboard.ask("/api/launch/sessions").status == 503


def test_every_runtime_names_its_program_and_a_way_to_get_it(dashboard):
    targets = dashboard.json("/api/targets")["targets"]
    assert len(targets) > 20
    assert [t for t in targets if not (t["program"] and (t["install"] or t["home_page"]))] == []


def test_under_wsl_a_project_can_be_typed_as_windows_writes_it(home, agents):
    wsl, typed = {"WSL_DISTRO_NAME": "Ubuntu"}, f"//wsl$/Ubuntu{home.path}".replace("/", "\\")
    with served(home, agents, dict(wsl)) as dashboard:
        with tab_on(dashboard, launch(dashboard, typed)) as tab:
            assert tab.answer("pwd") == str(home.path)
        ClaudeSession(home, "on-a-drive", cwd="/mnt/c/Users/dev/my shop").prompt("Hi.").save()
        sync()
        found = dashboard.json("/api/sessions?project=C:%5CUsers%5Cdev%5Cmy+shop")["sessions"]
        assert [each["session_id"] for each in found] == ["on-a-drive"]
    listed = home.run("sessions", "--project", r"C:\Users\dev\my shop", env=wsl).stdout
    assert ("on-a-drive"[:8] in listed, "the-source"[:8] in listed) == (True, False)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ('"D:\\work\\shop\\"', "/mnt/d/work/shop"),
        ("c:/Users/dev", "/mnt/c/Users/dev"),
        (r"\\wsl.localhost\ubuntu\home\dev", "/home/dev"),
        (r"\\wsl$\Debian\home\dev", r"\\wsl$\Debian\home\dev"),
        (r"/home/dev/a\b", r"/home/dev/a\b"),
    ],
)
def test_only_a_windows_path_of_this_machine_is_translated(monkeypatch, typed, meant):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    assert from_windows(typed) == meant

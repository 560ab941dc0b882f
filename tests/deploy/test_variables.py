"""A job gets the variables that sending depends on, and a warning takes the place of a secret."""

import pytest

from tests.support.webhook import Webhook

DESTINATIONS = """
[[forward]]
type = "parquet"
location = "s3://bucket/beacon"
[[forward]]
type = "otlp"
protocol = "http"
"""
PLAIN = {"AWS_PROFILE": "fleet", "OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:9"}
SECRETS = {
    "AWS_SECRET_ACCESS_KEY": "hunter2",
    "OTEL_EXPORTER_OTLP_HEADERS": "key=hunter2",
    "https_proxy": "http://me:hunter2@127.0.0.1:9",
}
INSTALLS = [
    ("schedule", "install", "--scheduler", "cron"),
    ("schedule", "install", "--scheduler", "systemd"),
    ("schedule", "install", "--scheduler", "launchd"),
    ("install", "--harness", "gemini", "--service", "systemd"),
]


@pytest.fixture
def hook():
    with Webhook() as server:
        yield server


def warnings(home, env):
    checks = home.json("doctor", env=env)["checks"]
    return " ".join(check["message"] for check in checks if check["name"] == "variables")


def written(home, machine):
    files = [*home.path.rglob("*beacon-*.*"), *machine.state.glob("crontab")]
    return "".join(path.read_text() for path in files)


@pytest.mark.parametrize("command", INSTALLS, ids=" ".join)
def test_settings_are_saved_in_the_job_and_secrets_are_only_named(home, machine, command):
    home.configure(DESTINATIONS)
    env = PLAIN | SECRETS | {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}
    said = home.run("endpoint", *command, env=env).stderr
    for text in (said, warnings(home, env)):
        assert [name for name in env if name in text] == list(SECRETS)
        assert "hunter2" not in text
    assert [name for name in env if name in written(home, machine)] == list(PLAIN)


def test_a_destination_that_is_added_later_is_noticed(home, schedule, machine, hook):
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": hook.url}
    assert schedule("install", env=env | SECRETS).stderr == ""
    assert "OTEL" not in written(home, machine)
    home.configure('[[forward]]\ntype = "otlp"\nprotocol = "http"\n')
    assert "schedule install" in warnings(home, env)
    assert "does not get OTEL_EXPORTER_OTLP_ENDPOINT" in home.run("forward", "test", env=env).stderr
    schedule("install", env=env)
    assert warnings(home, env) == ""

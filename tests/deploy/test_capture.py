import json
import subprocess
import tomllib

import pytest

from beacon.deploy.capture import inspection

CLAUDE, CODEX, CODEX_HOOKS = ".claude/settings.json", ".codex/config.toml", ".codex/hooks.json"
THEIR_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}


@pytest.fixture
def install(home):
    def run(*args, harness="all", service="none", **options):
        flags = ("--harness", harness, "--service", service)
        return home.run("endpoint", "install", *flags, *args, **options)

    return run


def tree(home):
    return {
        str(path.relative_to(home.path)): (path.is_file() and path.read_bytes(), path.lstat()[0])
        for path in home.path.rglob("*")
        if ".beacon" not in path.parts
    }


def read(home, name):
    text = (home.path / name).read_text("utf-8-sig")
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)


def append(home, name, text):
    home.write(name, (home.path / name).read_text() + text)


def trust(home, event, group):
    key = f"{home.path / CODEX_HOOKS}:{event}:{group}:0"
    return f'\n[hooks.state."{key}"]\ntrusted_hash = "sha256:{group}"\n'


def states():
    return {(part.harness, part.kind): part.state for part in inspection.inspect()}


@pytest.mark.parametrize(
    ("settings", "config"),
    [
        ('{"env":{},"hooks":{"Stop":[]},"n":1.50}', "a=1 # why\n[x]\nb=2"),
        ('\ufeff{\r\n\t"name": "\\u00e9\\ud83d"\r\n}\r\n', "\ufeff# top\r\n[otel]\r\nx = 1\r\n"),
        ("", ""),
        (json.dumps({"hooks": {"Stop": [THEIR_HOOK]}}), "otel.environment = 'dev'\n[x]\n"),
        ("{}", "otel = { environment = 'dev' }\n"),
    ],
)
def test_uninstall_gives_back_every_byte_mode_and_link(home, install, settings, config):
    home.write(CODEX, config).chmod(0o664)
    (home.path / ".claude").mkdir()
    (home.path / CLAUDE).symlink_to(home.write("dotfiles/claude.json", settings))
    before = tree(home)
    install()
    installed = tree(home)
    assert [part for part, state in states().items() if state != "installed"] == [(None, "service")]
    assert all(installed[name][1] == mode for name, (_, mode) in before.items())
    assert installed[CODEX][0].count(b"\r\n") in (0, installed[CODEX][0].count(b"\n"))
    [backup] = home.beacon_folder.glob("backups/**/config.toml")
    assert backup.read_bytes() == config.encode()
    assert "Nothing to change" in install().stdout
    assert tree(home) == installed
    home.run("endpoint", "uninstall")
    assert tree(home) == before


def test_a_dry_run_writes_nothing_and_auto_takes_only_agents_that_are_here(home, install):
    home.write(CLAUDE, "{}")
    before = tree(home)
    said = install("--dry-run", harness="auto", service="systemd").stdout
    assert f"Would change {home.path / CLAUDE}" in said
    assert "Codex" not in said
    assert tree(home) == before
    assert not home.beacon_folder.exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".gemini/settings.json", '{\n// mine\n"a": 1}', "line 2 has a comment"),
        (CODEX, "[otel", "Expected ']'"),
        (CODEX_HOOKS, '{"hooks": []}', '"hooks" is not an object'),
        (CODEX_HOOKS, '{"a": 1, "a": 2}', '"a" twice'),
        (CODEX_HOOKS, "{}".encode("utf-16"), "UTF-16, not UTF-8"),
        (CODEX, "a = 1".encode("utf-16-be"), "UTF-16, not UTF-8"),
        (".cline/plugins/beacon.js", "// mine", "Beacon did not write it"),
    ],
)
def test_one_unusable_file_stops_the_whole_install(home, install, name, content, cause):
    path = home.write(name, content)
    before = tree(home)
    said = install(code=1).stderr
    assert str(path) in said
    assert cause in said
    assert tree(home) == before


def test_what_the_user_changed_since_outlives_uninstall(home, install):
    install()
    install("--otlp-http-port", 5000)
    settings = read(home, CLAUDE)
    assert settings["env"]["OTEL_EXPORTER_OTLP_ENDPOINT"] == "http://127.0.0.1:5000"
    assert inspection.installed_ports() == (4317, 5000)
    settings["hooks"]["Stop"].append(THEIR_HOOK)
    settings["env"]["OTEL_LOG_USER_PROMPTS"] = "0"
    home.write(CLAUDE, json.dumps(settings))
    home.write(
        CODEX,
        "[otel]\nlog_user_prompt = true\n\n[otel.exporter.otlp-http]\nprotocol = 'binary'\n"
        "endpoint = 'http://127.0.0.1:5000/v1/logs'\n\n# mine\n[x]\nb = 2\n",
    )
    home.run("endpoint", "uninstall")
    assert read(home, CLAUDE) == {
        "hooks": {"Stop": [THEIR_HOOK]},
        "env": {"OTEL_LOG_USER_PROMPTS": "0"},
    }
    assert (home.path / CODEX).read_text().strip() == "# mine\n[x]\nb = 2"
    assert inspection.installed_ports() is None


@pytest.mark.parametrize("config", [None, "# mine\nmodel = 'm'\n\n[x]\nb = 2\n"])
def test_trust_in_our_hooks_goes_with_them(home, install, config):
    if config:
        home.write(CODEX, config)
    before = tree(home)
    assert "trust Beacon's hooks" in install().stdout
    append(home, CODEX, "\n[hooks.state]\n" + trust(home, "user_prompt_submit", 0))
    home.run("endpoint", "uninstall")
    assert tree(home) == before


def test_a_hook_that_the_user_added_after_ours_stays_trusted(home, install):
    install()
    hooks = read(home, CODEX_HOOKS)
    hooks["hooks"]["Stop"].append(THEIR_HOOK)
    home.write(CODEX_HOOKS, json.dumps(hooks))
    append(home, CODEX, trust(home, "stop", 0) + trust(home, "stop", 1))
    home.run("endpoint", "uninstall")
    state = {f"{home.path / CODEX_HOOKS}:stop:0:0": {"trusted_hash": "sha256:1"}}
    assert read(home, CODEX) == {"hooks": {"state": state}}


def test_another_exporter_is_left_alone_and_named(home, install):
    config = "[otel.exporter.otlp-grpc]\nendpoint = 'https://collector.example'\n"
    home.write(CODEX, config)
    said = install(env={"OTEL_EXPORTER_OTLP_ENDPOINT": "https://collector.example"}).stderr
    assert said.count("another exporter") == 2
    assert (home.path / CODEX).read_text() == config
    assert list(read(home, CLAUDE)) == ["hooks"]


def test_moved_folders_are_used_and_remembered(home, install):
    names = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME", "CLINE_DIR")
    install(env={name: str(home.path / name) for name in names})
    assert {name.split("/")[0] for name in tree(home)} == set(names)
    home.run("endpoint", "uninstall")
    assert tree(home) == {}


def test_the_hook_line_passes_output_on_and_always_succeeds(
    home, install, machine, awkward, awkward_home
):
    env = machine.move_beacon(awkward) | {"BEACON_HOME": awkward_home}
    program = awkward / "beacon-hook"
    program.write_text('#!/bin/sh\nprintf "%s %s" "$1" "$BEACON_HOME"; exit 2\n')
    program.chmod(0o755)
    install(env=env)
    line = read(home, CLAUDE)["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    assert subprocess.check_output(line, shell=True, text=True) == f"claude {awkward_home}"
    plugin = (home.path / ".cline/plugins/beacon.js").read_text()
    assert json.dumps([str(program), "cline"]) in plugin
    assert "@BEACON" not in plugin
    program.unlink()
    assert subprocess.check_output(line, shell=True, stderr=subprocess.STDOUT) == b""
    broken = [part for part, state in states().items() if state == "broken"]
    assert len(broken) == len(inspection.repair()) == 4
    assert "broken" not in states().values()


@pytest.mark.parametrize("service", ["systemd", "launchd"])
def test_the_service_is_started_repaired_and_removed(home, install, machine, service):
    install("--no-start", service=service)
    assert machine.changes() == []
    assert states()[None, "service"] == "broken"
    install("--otlp-grpc-port", 5001, service=service)
    [running] = machine.running()
    assert "5001" in (home.path / inspection.inspect()[-1].path).read_text()
    (machine.state / f"active-{running}").unlink()
    assert len(inspection.repair()) == 1
    assert machine.running() == [running]
    home.run("endpoint", "uninstall")
    assert machine.running() == []
    assert tree(home) == {}


def test_a_service_that_cannot_start_undoes_the_install(home, install, machine):
    home.write(CLAUDE, "{}")
    before = tree(home)
    machine.fail("systemctl", "restart", "No medium found")
    assert "No medium found" in install(service="systemd", code=1).stderr
    assert tree(home) == before
    assert inspection.installed_ports() is None


def test_hooks_alone_go_into_a_project_and_out_again(home):
    project = home.write("shop/README", "").parent
    before = tree(home)

    def hooks(verb, level="project"):
        flags = ("--harness", "claude,codex,opencode", "--level", level)
        return home.json("endpoint", "hooks", verb, *flags, cwd=project)

    assert len(hooks("install")["changes"]) == 3
    assert list(read(home, f"shop/{CLAUDE}")) == ["hooks"]
    assert [part["state"] for part in hooks("status")["hooks"]] == ["installed"] * 3
    assert [part["state"] for part in hooks("status", "user")["hooks"]] == ["absent"] * 3
    hooks("uninstall")
    assert tree(home) == before


def test_a_broken_file_that_holds_nothing_of_ours_does_not_hold_up_uninstall(home, install):
    home.write(CLAUDE, "{")
    before = tree(home)
    install(harness="codex")
    assert states()["claude_code", "hooks"] == "broken"
    assert inspection.repair() == []
    home.run("endpoint", "uninstall")
    assert tree(home) == before


@pytest.mark.parametrize(("content", "words"), [("[", "by hand"), ('{"version": 2}', "Upgrade")])
def test_a_ledger_that_cannot_be_read_is_an_error_and_is_kept(home, install, content, words):
    ledger = home.write(".beacon/endpoint/installed.json", content)
    assert words in install(code=1).stderr
    assert ledger.read_text() == content

"""Only the hook events that every copy of an agent knows are installed. Scripts play the copies."""

import json
import os

import pytest

from beacon.deploy.capture.hook_entries import hook_entries

CLAUDE, CODEX, CODEX_HOOKS = ".claude/settings.json", ".codex/config.toml", ".codex/hooks.json"
OLDEST = {"PreToolUse", "PostToolUse", "Stop", "SubagentStop", "UserPromptSubmit", "SessionStart"}
THEIR_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}
THEIRS = {"permissions": {"deny": ["Bash(rm:*)"]}, "hooks": {"Stop": [THEIR_HOOK]}}


@pytest.fixture(autouse=True)
def claude(home, machine):
    def put(version, folder=machine.bin):
        home.write(folder / "claude", f"#!/bin/sh\necho '{version} (Claude Code)'\n").chmod(0o755)

    # A real copy in one of the system's folders would decide the outcome.
    if any(os.path.exists(f"{top}/bin/claude") for top in ("/usr/local", "/opt/homebrew")):
        pytest.skip("Claude Code is installed for the whole machine")
    return put


def install(home, *flags, harness="claude", **options):
    return home.run("endpoint", "hooks", "install", "--harness", harness, *flags, **options)


def read(home, name=CLAUDE):
    return json.loads((home.path / name).read_text())


def events(home, name=CLAUDE):
    return set(read(home, name)["hooks"])


def doctor(home, *flags, code=0, **options):
    checks = home.json("doctor", *flags, code=code, **options)["checks"]
    return [(each["status"], each["message"]) for each in checks if each["name"] == "hooks"]


def with_interrupt(home, name):
    """Add the event that the release installed for every version."""
    settings = read(home, name)
    settings["hooks"]["Interrupt"] = settings["hooks"]["SessionStart"]
    home.write(name, json.dumps(settings))


@pytest.mark.parametrize(
    ("version", "newest", "too_new"),
    [
        ("1.0.40", "Stop", "SubagentStop"),
        ("2.0.55", "PermissionRequest", "PostToolUseFailure"),
        ("2.1.9", "PostToolUseFailure", "PostCompact"),
        ("2.1.334", "PermissionDenied", "Interrupt"),
        ("2.1.335", "Interrupt", None),
    ],
)
def test_a_version_gets_the_events_that_it_knows(home, claude, version, newest, too_new):
    claude(version)
    said = install(home).stderr
    assert (newest in events(home), too_new in events(home)) == (True, False)
    assert too_new in said if too_new else not said
    assert doctor(home) == [("ok", "installed")]


@pytest.mark.parametrize("second_copy", [False, True])
def test_an_unknown_version_gets_only_the_oldest_events(home, claude, second_copy):
    if second_copy:
        claude("2.1.358")
        claude("no number", home.path / ".local/bin")
    assert "No hook was added for" in install(home).stderr
    assert events(home) == OLDEST


@pytest.mark.parametrize("in_editor", [False, True])
def test_the_oldest_of_several_copies_decides(home, claude, in_editor):
    claude("2.1.358")
    if in_editor:
        for version in ("2.0.10", "2.1.100"):
            home.write(f".vscode/extensions/anthropic.claude-code-{version}-linux-x64/x", "")
    else:
        claude("2.1.100", home.path / ".nvm/versions/node/v22.1.0/bin")
    assert "Claude Code 2.1.100 at" in install(home).stderr
    assert {"PermissionDenied", "Interrupt"} & events(home) == {"PermissionDenied"}


@pytest.mark.parametrize(
    ("version", "effect"),
    [("2.1.100", "deny rules"), ("2.1.101", "warns"), ("no number", "may be unknown")],
)
def test_doctor_fails_after_a_downgrade_and_the_repair_keeps_the_users_settings(
    home, claude, version, effect
):
    before = home.write(CLAUDE, json.dumps(THEIRS)).read_bytes()
    claude("2.1.358")
    install(home)
    claude(version)
    [(status, message)] = doctor(home, code=1)
    assert (status, "Interrupt" in message, effect in message) == ("fail", True, True)
    assert doctor(home, "--fix") == [("ok", "installed")]
    assert "Interrupt" not in events(home)
    assert read(home)["permissions"] == THEIRS["permissions"]
    assert read(home)["hooks"]["Stop"][0] == THEIR_HOOK
    home.run("endpoint", "uninstall")
    assert (home.path / CLAUDE).read_bytes() == before


def test_doctor_notices_an_upgrade_and_the_repair_adds_its_events(home, claude):
    claude("2.1.100")
    install(home)
    claude("2.1.358")
    [(status, message)] = doctor(home)
    assert (status, "also knows Interrupt" in message) == ("warn", True)
    assert doctor(home, "--fix") == [("ok", "installed")]
    assert "Interrupt" in events(home)


def test_the_users_own_hook_on_an_unknown_event_is_kept_and_named(home, claude):
    home.write(CLAUDE, json.dumps({"hooks": {"Interrupt": [THEIR_HOOK]}}))
    claude("2.1.358")
    install(home)
    claude("2.1.100")
    [(status, message)] = doctor(home, "--fix")
    assert (status, "Beacon did not add" in message) == ("warn", True)
    assert read(home)["hooks"]["Interrupt"] == [THEIR_HOOK]


@pytest.mark.parametrize(("version", "status"), [("2.1.100", "fail"), ("2.1.358", "warn")])
def test_a_project_gets_the_oldest_events_and_is_checked_from_anywhere(
    home, claude, version, status
):
    claude(version)
    install(home, "--level", "project", cwd=home.write("shop/README", "").parent)
    assert events(home, f"shop/{CLAUDE}") == OLDEST
    with_interrupt(home, f"shop/{CLAUDE}")
    [(found, message)] = doctor(home, code=int(status == "fail"))
    assert (found, f"shop/{CLAUDE}" in message) == (status, True)
    assert doctor(home, "--fix") == [("ok", "installed")]
    assert events(home, f"shop/{CLAUDE}") == OLDEST


def test_of_a_colleagues_hooks_only_the_harmful_one_is_removed(home, claude):
    claude("2.1.100")
    line = "/their/bin/beacon-hook claude 2>/dev/null || true"
    group = [{"hooks": [{"type": "command", "command": line}]}]
    path = home.write(f"shop/{CLAUDE}", json.dumps({"hooks": {"Stop": group, "Interrupt": group}}))
    assert [status for status, _ in doctor(home, code=1, cwd=path.parents[1])] == ["fail"]
    assert doctor(home, "--fix", cwd=path.parents[1]) == []
    assert read(home, path) == {"hooks": {"Stop": group}}


def test_a_folder_that_a_variable_once_moved_is_repaired_too(home, claude):
    claude("2.1.358")
    install(home, env={"CLAUDE_CONFIG_DIR": str(home.path / "moved")})
    claude("2.1.100")
    doctor(home, code=1)
    doctor(home, "--fix")
    assert {"PermissionDenied", "Interrupt"} & events(home, "moved/settings.json") == {
        "PermissionDenied"
    }


@pytest.mark.parametrize(("version", "status"), [("2.1.200", "warn"), ("2.1.358", "ok")])
def test_a_version_too_old_for_the_automatic_handoff_is_named(home, claude, version, status):
    claude(version)
    flags = ("--harness", "claude", "--service", "none", "--auto-handoff")
    assert ("too old" in home.run("endpoint", "install", *flags).stderr) == (status == "warn")
    checks = home.json("doctor")["checks"]
    assert [each["status"] for each in checks if each["name"] == "auto_handoff"] == [status]


def trust(home, but=(), more=""):
    home.write(
        CODEX,
        "".join(
            f'[hooks.state."{hook.trust_key(home.path / CODEX_HOOKS)}"]\n'
            f'trusted_hash = "{hook.trust_hash()}"\n'
            for hook in hook_entries(read(home, CODEX_HOOKS))
            if hook.event not in but
        )
        + more,
    )


@pytest.mark.parametrize(
    ("but", "more", "status", "words"),
    [
        ((), "", "ok", "installed"),
        (["PostModelRequest"], "", "ok", "installed"),
        (["Stop"], "", "warn", "trust Beacon's hooks"),
        ((), "enabled = false\n", "warn", "enabled = false"),
        ((), "[features]\nhooks = false\n", "warn", "features.hooks"),
    ],
)
def test_codex_hooks_are_ok_only_if_codex_would_run_them(home, but, more, status, words):
    install(home, harness="codex")
    assert [status for status, _ in doctor(home)] == ["warn"]
    trust(home, but, more)
    [(found, message)] = doctor(home)
    assert (found, words in message) == (status, True)


def test_trust_in_codex_hooks_ends_when_their_command_changes(home):
    install(home, harness="codex")
    trust(home)
    install(home, harness="codex", env={"BEACON_HOME": str(home.beacon_folder)})
    [(status, message)] = doctor(home)
    assert (status, "trust Beacon's hooks" in message) == ("warn", True)

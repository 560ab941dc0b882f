"""Installing the Claude Code plugin. What it does is tested in its own folder and in tests/live."""

import json
import re

import pytest


@pytest.fixture
def folder(home):
    return home.path / ".claude/skills/beacon-auto-handoff"


def install(home, *more, **options):
    return home.run(
        "endpoint", "install", "--harness", "claude", "--service", "none", *more, **options
    )


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def state(home):
    parts = home.json("endpoint", "status")["harnesses"]
    ours = ("claude_code", "auto_handoff")
    return next(part["state"] for part in parts if (part["harness"], part["kind"]) == ours)


def test_it_is_installed_only_when_asked_for_with_every_file_that_it_imports(home, folder):
    install(home)
    assert not folder.exists()

    install(home, "--auto-handoff")

    found = files(folder)
    assert json.loads(found[".claude-plugin/plugin.json"])["types"][2:] in found
    [module] = json.loads(found["hooks/hooks.json"])["modules"]
    imported = set(re.findall(r"from '\./(\w+)'", b"".join(found.values()).decode()))
    code = {path.stem for path in folder.glob("hooks/*.ts*")}
    assert code == {*imported, (folder / module).stem}
    assert state(home) == "installed"


def test_it_runs_the_beacon_that_installed_it_with_its_folders(home, folder, machine, awkward_home):
    install(home, "--auto-handoff", env={"BEACON_HOME": awkward_home})

    lines = (folder / "hooks/command.ts").read_text().splitlines()[1:]
    program, variables = (json.loads(line.partition(" = ")[2]) for line in lines)
    assert program == str(machine.beacon)
    assert variables == {"HOME": str(home.path), "BEACON_HOME": awkward_home}


def test_installing_again_changes_nothing(home, folder):
    install(home, "--auto-handoff")
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}

    install(home, "--auto-handoff")
    install(home)

    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


@pytest.mark.parametrize("harm", ["edited", "deleted", "moved"])
def test_doctor_names_a_broken_plugin_and_installing_mends_it(
    home, folder, machine, tmp_path, harm
):
    if harm == "moved":
        install(home, "--auto-handoff", env=machine.move_beacon(tmp_path / "old"))
        (tmp_path / "old/beacon").unlink()
    else:
        install(home, "--auto-handoff")
        gate = folder / "hooks/gate.ts"
        gate.write_text("") if harm == "edited" else gate.unlink()

    checks = home.json("doctor", code=1)["checks"]
    [check] = (check for check in checks if check["name"] == "auto_handoff")
    assert check["status"] == "fail"
    assert ("no longer exists" if harm == "moved" else "hooks/gate.ts") in json.dumps(check)

    install(home, "--auto-handoff")
    assert state(home) == "installed"


def test_a_module_of_another_version_goes_with_an_upgrade(home, folder):
    install(home, "--auto-handoff")
    before = files(folder)
    (folder / "hooks/older.ts").write_text("export {}\n")

    install(home, "--auto-handoff")

    assert files(folder) == before


def test_uninstall_leaves_nothing_but_other_skills(home, folder):
    home.write(".claude/skills/mine/SKILL.md", "Mine.")
    install(home, "--auto-handoff")
    (folder / "hooks/older.ts").write_text("export {}\n")

    home.run("endpoint", "uninstall")

    assert not folder.exists()
    assert files(home.path / ".claude") == {"skills/mine/SKILL.md": b"Mine."}


def test_someone_elses_folder_of_that_name_is_left_alone(home, folder):
    home.write(folder / "hooks/register.ts", "// Mine.")

    assert str(folder) in install(home, "--auto-handoff", code=1).stderr
    home.run("endpoint", "uninstall")

    assert files(folder) == {"hooks/register.ts": b"// Mine."}

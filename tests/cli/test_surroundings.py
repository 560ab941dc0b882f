"""The same result in any locale, time zone and folder, and for any spelling of a runtime."""

import json
import os
import subprocess

import pytest

from tests.support.claude import ClaudeSession
from tests.support.home import Home

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
ASKED = "SELECT timestamp, directory FROM events WHERE prompt_text = 'Un café'"


def test_accents_survive_an_ascii_locale_and_times_an_odd_zone(home):
    own = Home(home.path / "José's Mac")
    project = own.write("mon café/README", "").parent
    session = ClaudeSession(own, "the-session", cwd=project).prompt("Un café")
    session.save()
    written = json.loads(session.path.read_text().splitlines()[-1])["timestamp"]
    env = ASCII | {"TZ": "LINT-14", "BEACON_HOME": str(own.path / "données 日本")}
    own.run("sync", env=env)
    (row,) = json.loads(own.run("query", ASKED, "--format", "json", env=env).stdout)
    assert (row["timestamp"][:19], row["directory"]) == (written[:19], str(project))
    (listed,) = own.json("handoff", "list", "--here", env=env, cwd=project)["sessions"]
    assert listed["title"] == "Un café"


def test_the_hook_keeps_its_input_in_an_ascii_locale(home):
    env = home.environment(**ASCII, BEACON_HOME=str(home.path / "données"))
    subprocess.run(["beacon-hook", "Claude"], input='"é"'.encode(), env=env, check=True)
    (entry,) = home.path.glob("données/spool/*")
    assert entry.read_text() == 'beacon-spool 1 hooks claude\n"é"'


def test_a_folder_whose_name_is_not_utf8_is_named(home):
    env = {"BEACON_HOME": str(home.path / os.fsdecode(b"donn\xe9es"))}
    assert "not UTF-8" in home.run("query", "SELECT 1", env=env, code=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_of_sql_may_come_from_any_editor(home, encoding):
    sql = home.write("q.sql", "\r\n-- why\r\nSELECT 'é' AS a;".encode(encoding))
    with sql.open() as given:
        assert home.run("query", "-", "--format", "csv", stdin=given).stdout.split() == ["a", "é"]


def test_a_file_in_a_windows_code_page_is_refused_with_its_line(home):
    home.configure("[capture]\n# café\n".encode("cp1252"))
    assert "config.toml is not UTF-8 text, at line 2" in home.run("sync", code=1).stderr


def test_auto_and_all_are_taken_in_any_case_as_a_runtime_is(home):
    said = home.run("endpoint", "hooks", "install", "--harness", "ALL", "--dry-run").stdout
    assert "Codex" in said


@pytest.mark.parametrize("variable", ["BEACON_HOME", "CLAUDE_CONFIG_DIR", "CLINE_DATA_DIR"])
def test_a_tilde_that_names_no_user_stays_as_a_shell_leaves_it(home, variable):
    ClaudeSession(home).prompt("One").save()
    ClaudeSession(home, root=home.path / "~no-such-user").prompt("One").save()
    assert home.json("sync", env={variable: "~no-such-user"})["sessions"] == 1


def test_a_flag_with_a_tilde_that_names_no_user_is_refused_in_words(home):
    assert "does not exist" in home.run("sync", "--store-dir", "codex=~no-one", code=1).stderr

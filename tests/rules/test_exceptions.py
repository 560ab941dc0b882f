import json
import os
import subprocess
import sys
from datetime import datetime, timedelta

import pytest

from beacon.core.model.times import now
from beacon.service.doctor import diagnose
from tests.support.claude import ClaudeSession
from tests.support.rules import READ, UPLOAD, alerted, install, rule_text
from tests.support.store import sync

FILE = ".beacon/endpoint/rules/exceptions.toml"
EITHER_HALF = 'e.command.command.startsWith("upload")'
DOCS = 'e.command.command == "upload docs"'


def add(home, rule_id, condition, *more, **options):
    return home.run("rules", "except", rule_id, condition, "--why", "Harmless", *more, **options)


def table(rule_id="r", condition=DOCS, more=""):
    return f"[[exceptions]]\nrule = '{rule_id}'\ncondition = '{condition}'\nwhy = 'Ok'\n{more}"


def scanned(home, *options):
    return sorted(finding["session_id"] for finding in home.json("scan", *options))


def uploads(home, *targets):
    for target in targets:
        ClaudeSession(home, target).command(f"upload {target}").save()


def test_sync_and_scan_ignore_what_is_excepted_until_the_exception_is_removed(home):
    path = install(home, "r", UPLOAD)
    install(home, "other", UPLOAD)
    add(home, "r", DOCS)
    uploads(home, "docs", "keys")
    sync()
    assert alerted("r") == scanned(home, "--rule", "r") == ["keys"]
    assert scanned(home, "--rules", path) == ["keys"]
    assert alerted("other") == ["docs", "keys"]
    (listed,) = home.json("rules", "exceptions")
    assert (listed["rule_id"], listed["condition"], listed["state"]) == ("r", DOCS, "active")
    assert home.json("rules", "exceptions", "other") == []
    home.run("rules", "exceptions", "--remove", listed["id"][:4])
    assert scanned(home, "--rule", "r") == ["docs", "keys"]


def test_a_built_in_rule_takes_an_exception_and_its_own_tests_do_not(home):
    rule_id = "beacon-main-branch-overwritten"
    ClaudeSession(home).command("git push --force origin main").save()
    sync()
    added = add(home, rule_id, "true")
    assert "1 of the rule's 1 stored" in added.stdout
    assert "true of every event" in added.stderr
    assert scanned(home) == []
    assert "FAIL" not in home.run("rules", "lint").stdout


def test_only_a_condition_that_no_event_fails_gets_the_warning(home):
    install(home, "r", UPLOAD)
    assert add(home, "r", '!e.command.command.contains("keys")').stderr == ""
    uploads(home, "docs")
    sync()
    assert add(home, "r", DOCS).stderr == ""
    assert "every event" in add(home, "r", 'e.command.command.contains("")').stderr


@pytest.mark.parametrize("in_two_syncs", [False, True])
@pytest.mark.parametrize(
    "condition",
    [
        DOCS,
        f'e.event.action == "command.executed" && {DOCS}',
        f'e.event.action == "tool.invoked" && {DOCS}',
        'e.gen_ai.tool.call.arguments_text.contains("docs")',
    ],
)
def test_excepting_one_half_of_a_call_excepts_the_other(home, condition, in_two_syncs):
    install(home, "r", EITHER_HALF)
    add(home, "r", condition)
    uploads(home, "keys")
    session = ClaudeSession(home, "docs").command("upload docs")
    if in_two_syncs:
        whole, session.records = session.records, session.records[:1]
        session.save()
        sync()
        session.records = whole
    session.save()
    sync()
    assert alerted("r") == scanned(home) == ["keys"]


@pytest.mark.parametrize(
    "condition",
    [
        "e.command.exit_code == 0",
        'e.command.output.contains("dry run")',
        '!e.command.output.contains("denied")',
    ],
)
def test_an_exception_on_the_outcome_is_judged_by_the_result(home, condition):
    install(home, "r", EITHER_HALF)
    add(home, "r", condition)
    ClaudeSession(home, "fine").command("upload", "dry run").save()
    ClaudeSession(home, "failed").command("upload", "denied", exit_code=1).save()
    sync()
    assert alerted("r") == ["failed"]


def test_an_excepted_event_is_no_step_of_a_correlation(home):
    install(home, "r", READ, UPLOAD)
    add(home, "r", DOCS)
    add(home, "r", 'e.file.path.contains("sample")')
    ClaudeSession(home, "first").read("sample/secret").command("upload keys").save()
    ClaudeSession(home, "last").read("secret").command("upload docs").save()
    ClaudeSession(home, "real").read("secret").command("upload docs").command("upload it").save()
    sync()
    (finding,) = home.json("alerts")
    assert finding["events"][-1]["command"]["command"] == "upload it"


def test_an_excepted_event_does_not_count_towards_a_threshold(home):
    rule = json.loads(rule_text("r", UPLOAD))
    threshold = {"scope": "session", "window": "1h", "match": rule.pop("match"), "at_least": 2}
    home.write(".beacon/endpoint/rules/r.rule.yaml", json.dumps(rule | {"threshold": threshold}))
    add(home, "r", DOCS)
    ClaudeSession(home, "one").command("upload docs").command("upload keys").save()
    ClaudeSession(home, "two").command("upload keys").command("upload keys").save()
    sync()
    assert alerted("r") == ["two"]
    assert "  at_least: 2\n" in home.run("rules", "show", "r").stdout


def test_a_condition_that_gives_an_error_excepts_nothing(home):
    install(home, "r", UPLOAD)
    add(home, "r", "1 / e.command.exit_code > 0")
    add(home, "r", DOCS)
    uploads(home, "docs", "keys")
    sync()
    assert alerted("r") == ["keys"]


def test_an_end_is_judged_by_the_time_of_the_event(home):
    install(home, "r", UPLOAD)
    assert "in the past" in add(home, "r", DOCS, "--until", "2020-03-01").stderr
    for name, start in (("within", "2020-03-01T23:00:00Z"), ("after", "2020-03-02T00:00:00Z")):
        ClaudeSession(home, name, start=start).command("upload docs").save()
    sync()
    assert alerted("r") == scanned(home) == ["after"]
    assert "lapsed" in home.run("rules", "exceptions").stdout


def test_the_same_condition_again_changes_the_end(home):
    install(home, "r", UPLOAD)
    home.write(FILE, table(more="until = 2020-03-01 # Ask first.\n"))
    assert "Updated" in add(home, "r", DOCS, "--until", "7d").stdout
    (listed,) = home.json("rules", "exceptions")
    assert round((datetime.fromisoformat(listed["until"]) - now()) / timedelta(days=1)) == 7
    assert "# Ask first." in (home.path / FILE).read_text()
    add(home, "r", DOCS)
    assert [each["until"] for each in home.json("rules", "exceptions")] == [None]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("beacon-reverse-shel", DOCS), '"beacon-reverse-shell"?'),
        (("beacon-reverse-shell", "e.command.comand == 'x'"), '"e.command.command"?'),
        (("beacon-reverse-shell", "e.branch"), "true or false"),
        (("beacon-reverse-shell", DOCS, "--until", "soon"), "not a time"),
        (("beacon-reverse-shell", DOCS, "--until", "99999y"), "too far"),
        (("beacon-reverse-shell", DOCS, "--why", " "), "reason is empty"),
    ],
)
def test_a_mistake_on_adding_is_named_and_writes_nothing(home, arguments, message):
    assert message in add(home, *arguments, code=1).stderr
    assert not (home.path / FILE).exists()


@pytest.mark.parametrize(
    ("broken", "line", "message"),
    [
        (table(condition="e.gone == 1"), 4, "unknown field"),
        (table(rule_id="rr"), 3, 'no rule has the id "rr"'),
        (table(condition="true", more="untill = 2020-01-01\n"), 6, '"until"?'),
        (table(condition="true", more="until = '7d'\n"), 6, "Give a date"),
        (table(condition="true", more="until = soon\n"), 6, "not valid TOML"),
        (table(condition="true").replace("why = 'Ok'\n", ""), 2, '"why" is missing'),
        (table(condition="true").replace("[[exceptions]]", "[exceptions]"), 2, "must start with"),
    ],
)
def test_a_mistake_in_the_file_is_reported_and_spoils_nothing_else(home, broken, line, message):
    install(home, "r", UPLOAD)
    home.write(FILE, f"# Ours\n{broken}\n{table()}")
    uploads(home, "docs", "keys")
    reports = [
        home.run("sync").stderr,
        home.run("scan").stderr,
        home.run("rules", "exceptions").stderr,
        home.run("rules", "lint", code=1).stdout,
        " ".join(check.message for check in diagnose().checks),
    ]
    if "rr" not in broken:
        reports.append(home.run("rules", "show", "r").stderr)
    for report in reports:
        assert f"exceptions.toml:{line}: " in report
        assert message in report
    assert alerted("r") == ["keys"]


def test_lint_checks_the_exceptions_that_are_kept_with_a_folder_of_rules(home):
    home.write("team/r.rule.yaml", rule_text("r", UPLOAD))
    home.write("team/exceptions.toml", table())
    assert "exceptions.toml  1 exception" in home.run("rules", "lint", "team").stdout
    home.write("team/exceptions.toml", table("beacon-reverse-shell", "e.gone"))
    for path in ("team", "team/exceptions.toml"):
        assert "exceptions.toml:3: " in home.run("rules", "lint", path, code=1).stdout


def test_a_file_that_cannot_be_parsed_is_never_rewritten(home):
    install(home, "r", UPLOAD)
    text = table() + "[[exceptions]]\nrule = '''r\n"
    path = home.write(FILE, text)
    (listed,) = home.json("rules", "exceptions")
    assert "Nothing was changed" in add(home, "r", "false", code=1).stderr
    home.run("rules", "exceptions", "--remove", listed["id"], code=1)
    assert path.read_text() == text


def test_the_exception_of_a_rule_that_has_gone_can_be_removed(home):
    install(home, "r", UPLOAD)
    add(home, "r", DOCS)
    home.run("rules", "remove", "r")
    (listed,) = home.json("rules", "exceptions", "r")
    assert listed["state"] == "broken"
    home.run("rules", "exceptions", "--remove", listed["id"], "--remove", "unknown", code=1)
    home.run("rules", "exceptions", "--remove", listed["id"])
    assert home.run("rules", "list").stderr == ""


def test_edits_keep_comments_other_tables_and_a_link(home):
    install(home, "r", UPLOAD)
    kept = "[[exceptions]] # Old\nrule='r'\nwhy='''\n[[exceptions]]\n# Text'''\ncondition='false'\n"
    shared = home.write("team/exceptions.toml", f"# Ours\n{table()}# About the next\n{kept}")
    shared.chmod(0o644)
    (home.path / FILE).symlink_to(shared)
    first, _ = home.json("rules", "exceptions")
    home.run("rules", "exceptions", "--remove", first["id"])
    add(home, "r", "1 > 2")
    assert shared.read_text().startswith(f"# Ours\n# About the next\n{kept}\n[[exceptions]]\n")
    assert shared.stat().st_mode & 0o777 == 0o644


def test_any_text_is_saved_as_it_was_given(home):
    install(home, "r", UPLOAD)
    condition = "e.command.command.matches(r'''\\d\"''') // it's\n|| e.branch == \"$x?\""
    why = "\x1b[2J\x7f 😀 ''' \"\"\"\n[[exceptions]]"
    add(home, "r", condition, "--why", why)
    (listed,) = home.json("rules", "exceptions")
    assert (listed["condition"], listed["why"]) == (condition, why)
    for command in (("exceptions",), ("show", "r")):
        assert "\x1b" not in home.run("rules", *command).stdout


def test_commands_that_run_at_once_lose_no_exception(home):
    install(home, "r", UPLOAD)
    conditions = {f'e.branch == "{number}"' for number in range(4)}
    running = [home.start("rules", "except", "r", each, "--why", "Ok") for each in conditions]
    assert [process.wait() for process in running] == [0] * 4
    assert {each["condition"] for each in home.json("rules", "exceptions")} == conditions


def test_a_backup_carries_the_exceptions(home):
    install(home, "r", UPLOAD)
    add(home, "r", DOCS)
    uploads(home, "docs")
    sync()
    home.run("backup", "--all", "saved.duckdb")
    os.remove(home.path / FILE)
    home.run("restore", "saved.duckdb")
    assert [each["condition"] for each in home.json("rules", "exceptions")] == [DOCS]


def test_a_sync_compiles_the_exceptions_only_when_they_have_changed(home):
    def compiles():
        session.prompt("More.").save()
        script = "import sys, beacon.service as s; s.run_round(); print(*sys.modules)"
        return "cel_expr_python" in subprocess.check_output(
            [sys.executable, "-c", script], text=True
        )

    session = ClaudeSession(home)
    home.write(FILE, table("beacon-reverse-shell") + table("beacon-reverse-shell", "e.gone"))
    assert [compiles(), compiles()] == [True, False]
    add(home, "beacon-reverse-shell", "false")
    assert not compiles()


def test_a_condition_that_can_never_hold_is_added_with_a_warning(home):
    added = add(home, "beacon-reverse-shell", 'e.event.action == "command.execute"')
    assert '"command.executed"' in added.stderr

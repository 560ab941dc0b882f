from tests.handoff.agents import agents  # noqa: F401
from tests.support.claude import ClaudeSession


def test_the_log_times_each_step_of_a_round_and_holds_no_prompt(home):
    ClaudeSession(home, "first").prompt("Round the cart.").reply().save()
    logged = home.run("--verbose", "sync").stderr
    for step in ("the spool", "the runtimes", "prices", "projects", "links", "the rules"):
        assert f"{step} took " in logged
    assert "Round the cart" not in logged


def test_an_agent_inherits_the_log_s_variable_only_if_the_user_set_it(home):
    inherited = home.path / "environment"
    home.run("--verbose", "run", "codex")
    assert "BEACON_LOG=" not in inherited.read_text()
    home.run("--verbose", "run", "codex", env={"BEACON_LOG": "debug"})
    assert "BEACON_LOG=debug" in inherited.read_text()


def test_the_log_names_the_files_that_were_read_and_holds_no_secret(home):
    secret = "ghp_" + "a1B2" * 9
    session = ClaudeSession(home).prompt(f"Use {secret}.").command(f"echo {secret}", secret).save()
    with session.path.open("a") as file:
        file.write(f'{{"type": "user", "message": "{secret}\n')
    logged = home.run("sync", env={"BEACON_LOG": "debug"}, fork=False).stderr
    assert [line for line in logged.splitlines() if str(session.path) in line and "read" in line]
    assert secret not in logged


def test_nothing_is_logged_and_logging_is_not_imported_while_the_log_is_off(home):
    ClaudeSession(home).prompt("Round the cart.").save()
    assert home.run("sync").stderr == ""
    imports = home.run("sync", env={"PYTHONPROFILEIMPORTTIME": "1"}, fork=False).stderr
    imported = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "beacon.core.log" in imported
    assert "logging" not in imported

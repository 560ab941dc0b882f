from tests.handoff.agents import agents  # noqa: F401
from tests.support.claude import ClaudeSession


def test_the_log_times_each_step_of_a_round_and_holds_no_prompt(home):
    ClaudeSession(home, "first").prompt("Round the cart.").reply().save()
    logged = home.run("--verbose", "sync").stderr
    for step in ("the spool", "the runtimes", "prices", "copied history", "links", "the rules"):
        assert f"{step} took " in logged
    assert "Round the cart" not in logged


def test_an_agent_inherits_the_log_s_variable_only_if_the_user_set_it(home):
    inherited = home.path / "environment"
    home.run("--verbose", "run", "codex")
    assert "BEACON_LOG=" not in inherited.read_text()
    home.run("--verbose", "run", "codex", env={"BEACON_LOG": "debug"})
    assert "BEACON_LOG=debug" in inherited.read_text()

"""Small homes in the shapes of real transcripts, each of which Beacon once read wrongly."""

import pytest

from tests.support.recordings import CASES, lay_case
from tests.support.rules import alerted, install
from tests.support.store import column, rows

PROMPTS = """SELECT prompt_kind, prompt_text FROM facts WHERE action = 'prompt.submitted'
    ORDER BY session_id, position"""
COMMANDS = "SELECT command FROM facts WHERE action = 'command.executed' ORDER BY position"


def synced(home, name):
    lay_case(home, name)
    return home.run("sync")


@pytest.mark.parametrize("name", CASES)
def test_the_sync_prints_nothing(home, name):
    done = synced(home, name)
    assert done.stdout + done.stderr == ""


def test_words_at_a_permission_prompt_are_prompts(home):
    synced(home, "words-at-permission-prompt")
    assert rows(PROMPTS) == [
        ("typed", "Add a watering schedule."),
        ("feedback", "Use metric units everywhere."),
        ("feedback", "Never drop the seeds table."),
    ]
    assert column(COMMANDS) == ["make schema"]


def test_such_words_reach_search_rules_and_the_brief(home):
    install(home, "said-no", 'e.prompt.kind == "feedback" && e.prompt.text.contains("Never")')
    synced(home, "words-at-permission-prompt")
    assert "Never drop the seeds table." in home.run("search", "seeds table").stdout
    assert len(alerted("said-no")) == 1
    brief = home.run("handoff", "export", "aaaaaaaa", "--print").stdout
    assert "Never drop the seeds table." in brief.split("## Requests")[1].split("\n## ")[0]


def test_a_prompt_that_is_only_in_the_queue_is_kept(home):
    synced(home, "queued-prompt-lost")
    assert rows(PROMPTS) == [
        ("typed", "Tidy the planting schema."),
        ("queued", "Leave the tulip table alone."),
    ]


def test_a_custom_command_is_the_title_and_the_first_request(home):
    synced(home, "slash-command-request")
    request = "/plan-feature Add frost warnings for the north beds"
    assert rows(PROMPTS) == [("command", request), ("typed", "both")]
    assert column("SELECT title FROM sessions") == [request]


def test_injected_text_is_no_prompt_and_no_link(home):
    synced(home, "injected-as-prompt")
    assert rows(PROMPTS) == [("typed", "Split the weeding between you.")]
    assert rows("FROM handoffs") == []


def test_geminis_compression_is_a_summary(home):
    synced(home, "gemini-summary-as-prompt")
    assert rows(PROMPTS) == [("typed", "Name a fern.")]
    assert column("SELECT count(*) FROM facts WHERE action = 'session.summary'") == [1]


def test_a_summary_does_not_title_another_session(home):
    synced(home, "title-of-another-session")
    assert column("SELECT title FROM sessions WHERE session_id LIKE 'b%'") == [
        "Price the new greenhouse."
    ]


def test_a_forks_copy_counts_for_its_parent_alone(home):
    synced(home, "claude-fork-doubled")
    assert rows(
        """SELECT session_id[1], parent_session_id[1], relation, prompts, input_tokens, title
        FROM sessions ORDER BY 1"""
    ) == [
        ("a", None, None, 2, 2000, "Plan the orchard."),
        ("b", "a", "fork", 1, 1000, "Try plums instead."),
        ("c", "a", "fork", 1, 1000, "Try plums instead."),
    ]


def test_the_commands_in_a_codex_script_are_seen_by_rules(home):
    synced(home, "codex-code-mode-legacy")
    assert column(COMMANDS) == ["make test", "git push --force origin main"]
    assert column("SELECT file_path FROM facts WHERE action = 'file.modified'") == [
        "/srv/garden/beds.py"
    ]
    assert column("SELECT rule_id FROM alerts") == ["beacon-main-branch-overwritten"]


def test_a_command_that_outlives_its_call_gets_its_exit_code(home):
    synced(home, "codex-late-exit-code")
    [(code, failed, output)] = rows(
        "SELECT exit_code, failed, output FROM facts WHERE action = 'command.executed'"
    )
    assert (code, failed) == (1, True)
    assert "1 failed" in output


def test_a_refused_command_did_not_run(home):
    synced(home, "denied-counted-as-run")
    assert column(COMMANDS) == []
    assert column("SELECT command FROM facts WHERE action = 'tool.failed' ORDER BY position") == [
        "git push origin trunk",
        "make publish",
    ]


def test_an_advisors_tokens_are_a_row_of_their_own(home):
    synced(home, "advisor-tokens")
    assert rows(
        """SELECT model, input_tokens, output_tokens FROM facts WHERE action = 'token.usage'
        ORDER BY model"""
    ) == [("claude-opus-4-7", 100_000, 4000), ("claude-sonnet-4-6", 1000, 100)]


def test_fast_mode_is_priced_at_the_fast_rate(home):
    synced(home, "fast-mode-price")
    # Opus 4.6 was listed at $5 and $25 a million, and at $30 and $150 in fast mode.
    assert column("SELECT cost_usd FROM sessions ORDER BY session_id") == [0.0075, 0.045]


def test_each_providers_spelling_of_a_model_is_priced(home):
    synced(home, "bedrock-ids-unpriced")
    by_model = home.json("usage", "--by", "model")
    assert len(by_model) == 5
    assert all(row["cost_usd"] > 0.3 and not row["unpriced_tokens"] for row in by_model)


def test_copilots_replies_count_when_its_totals_never_come(home):
    synced(home, "copilot-no-shutdown")
    assert column("SELECT output_tokens FROM sessions") == [700]

"""With one runtime on the cron, the lineage is still whole."""

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import column, prompts, rows, sync
from tests.support.transcript import marker


def stored():
    return column("select session_id from sessions order by 1")


def test_links_are_followed_up_a_chain_that_alternates_runtimes_and_no_further(home):
    ClaudeSession(home, "c0").prompt("Begin").save()
    ClaudeSession(home, "c1").prompt(marker("claude", "c0")).save()
    CodexSession(home, "x2").prompt(marker("claude", "c1")).save()
    ClaudeSession(home, "c3").prompt(marker("codex", "x2")).save()
    CodexSession(home, "x4").prompt(marker("claude_code", "c3")).save()
    ClaudeSession(home, "c3-unrelated").prompt("Private").save()
    sync("codex")
    assert stored() == ["c0", "c1", "c3", "x2", "x4"]
    assert column("select session_id from lineage order by depth") == ["c0", "c1", "x2", "c3", "x4"]
    assert home.json("status")["runtimes"][0]["last_synced_at"] is None


def test_a_source_that_appears_late_is_taken_in_and_kept_current(home):
    CodexSession(home, "x").prompt(marker("claude", "c")).save()
    assert sync("codex").problems == []
    source = ClaudeSession(home, "c").prompt("one").save()
    sync("codex")
    source.prompt("two").save()
    sync("codex")
    assert prompts()[1:] == ["one", "two"]
    source.path.unlink()
    sync("codex")
    assert rows("select session_id from sessions where not source_present") == [("c",)]


def test_following_ends_at_a_cycle_an_unknown_runtime_and_an_id_like_a_path(home):
    ClaudeSession(home, "a").prompt(marker("claude", "b") + marker("nonesuch", "n")).save()
    ClaudeSession(home, "b").prompt(marker("claude", "a") + marker("claude", "..")).save()
    CodexSession(home, "x").prompt(marker("claude", "a")).save()
    assert sync("codex").problems == []
    assert stored() == ["a", "b", "x"]


def test_follow_links_false_keeps_the_link_and_leaves_the_source(home):
    ClaudeSession(home, "c").prompt("Begin").save()
    CodexSession(home, "x").prompt(marker("claude", "c")).save()
    home.configure("[capture]\nfollow_links = false")
    sync("codex")
    assert (stored(), column("select source_session_id from handoffs")) == (["x"], ["c"])
    home.configure("")
    sync("codex")
    assert stored() == ["c", "x"]

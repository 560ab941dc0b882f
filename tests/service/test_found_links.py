"""What follows from a found link, and what the user can do about one."""

import json
import tarfile
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from beacon.core.fs.layout import store_path
from tests.store.make_fixture import FIXTURES
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.links import links, prose
from tests.support.rules import READ, UPLOAD, alerted, install
from tests.support.spooling import hook_prompt
from tests.support.store import column, held_open, rows, sync
from tests.support.transcript import marker

REVIEW, ANSWER = prose(80), prose(80, seed=2)
ALL_KINDS = [
    ("author", "taker", "paste", "continuation"),
    ("taker", "busy", "paste", "context"),
    ("taker", "worker", "command", "delegation"),
]


def sessions(home, start=datetime(2026, 12, 1, 9, tzinfo=UTC)):
    """Four sessions with a link of each kind. None is saved yet."""
    author = ClaudeSession(home, "author", start=start).prompt("Review it").read("secret")
    author.reply(REVIEW)
    taker = CodexSession(home, "taker", start=start + timedelta(minutes=1)).prompt(REVIEW)
    taker.reply(ANSWER).command('claude -p "Count the failing tests"')
    worker = ClaudeSession(home, "worker", start=taker.time).prompt("Count the failing tests")
    busy = ClaudeSession(home, "busy", start=start).prompt("Fix the cart").reply()
    busy.wait(minutes=10).prompt(ANSWER)
    return author, taker, worker.command("upload a").reply(), busy.command("upload b").reply()


def synced(home, **settings):
    for session in sessions(home, **settings):
        session.save()
    sync()


def with_a_sink(home, more=""):
    home.configure(f'{more}\n[[alerts.sinks]]\ntype = "file"\npath = "{home.path}/sent.jsonl"')
    return home.path / "sent.jsonl"


@pytest.mark.parametrize("order", list(permutations(range(4)))[::5])
def test_links_do_not_depend_on_the_order_of_syncs(home, order):
    unsaved = sessions(home)
    for number in order:
        unsaved[number].save()
        sync()
    assert links() == ALL_KINDS
    assert column("SELECT handoff_depth FROM facts WHERE evidence > '' ORDER BY 1") == [1, 2, 2]
    assert sync().events_emitted == 0


def test_lineage_follows_continuations_and_a_chain_pays_for_what_it_delegated(home):
    synced(home)
    assert column("SELECT session_id FROM lineage ORDER BY depth") == ["author", "taker"]
    assert column("SELECT session_id FROM descendants('author')") == ["taker"]
    (cost,) = column("SELECT sum(cost_usd) FROM sessions WHERE session_id <> 'busy'")
    (usage,) = home.json("usage", "--by", "lineage")
    (chain,) = json.loads(home.run("handoff", "lineage", "taker", "--format", "json").stdout)
    assert (usage["sessions"], usage["cost_usd"]) == (3, pytest.approx(cost, abs=1e-6))
    assert chain["cost_usd"] == pytest.approx(cost, abs=1e-6)
    assert [(link["evidence"], link["kind"]) for link in chain["links"]] == [
        ("paste", "continuation"),
        ("command", "delegation"),
    ]


def test_the_tree_says_why_each_link_exists(home):
    assert "`beacon sync` links two sessions when" in home.run("handoff", "lineage").stdout
    synced(home)
    _, taker, busy, worker = home.run("handoff", "lineage", "taker").stdout.splitlines()
    assert taker.endswith("via pasted text, inferred")
    assert busy == "   · context for claude_code busy  Fix the cart  via pasted text, inferred"
    assert worker.endswith("delegated by a command, inferred")
    graph = home.run("handoff", "lineage", "--format", "mermaid").stdout
    assert graph.count("-. context via pasted text, inferred .->") == 1


def test_rules_see_the_new_fields_and_follow_every_kind_of_link(home):
    install(home, "leak", READ, UPLOAD, scope="lineage")
    install(home, "pasted", 'e.handoff.evidence == "paste" && e.handoff.kind == "context"')
    install(
        home, "guessed", 'e.event.action == "session.handoff" && e.event.fidelity == "inferred"'
    )
    synced(home)
    assert alerted("leak") == ["busy", "worker"]
    assert alerted("pasted") == ["busy"]
    assert alerted("guessed") == ["busy", "taker", "worker"]
    assert rows("FROM alerts WHERE rule_id LIKE 'beacon-%'") == []


def test_a_brief_follows_only_continuations_even_while_the_store_is_held(home):
    synced(home)
    with held_open(store_path(), read_only=False):
        assert "Review it" in home.run("handoff", "export", "taker", "--print").stdout
        assert "Review it" not in home.run("handoff", "export", "busy", "--print").stdout


def test_a_new_link_is_sent_and_those_found_in_stored_history_are_only_stored(home):
    sent = with_a_sink(home, "[capture]\ninfer_links = false")
    install(home, "leak", READ, UPLOAD, scope="lineage")
    install(home, "linked", 'e.event.action == "session.handoff"')
    an_hour_ago = datetime.now(UTC) - timedelta(hours=1)
    synced(home, start=an_hour_ago)
    assert links() == rows("FROM internal.fingerprints") == []
    with_a_sink(home)
    sync()
    assert (alerted("leak"), len(alerted("linked"))) == (["busy", "worker"], 3)
    assert not sent.exists()
    CodexSession(home, "new", start=datetime.now(UTC)).prompt(REVIEW).save()
    sync()
    assert [json.loads(line)["session_id"] for line in sent.read_text().splitlines()] == ["new"]


def test_turning_inference_off_removes_the_inferred_links_only(home):
    CodexSession(home, "typed").prompt(marker("claude", "author")).save()
    synced(home)
    home.configure("[capture]\ninfer_links = false")
    sync()
    assert links() == [("author", "typed", "marker", "continuation")]
    home.configure("")
    sync()
    assert len(links()) == 4


def test_a_link_that_was_removed_stays_removed(home):
    taker = sessions(home)[1]
    synced(home)
    assert "Removed the link" in home.run("handoff", "unlink", "author", "taker").stdout
    assert (links(), rows("FROM lineage")) == (ALL_KINDS[1:], [])
    assert column("SELECT DISTINCT handoff_depth FROM facts WHERE evidence > ''") == [1]
    taker.path.unlink()
    taker.prompt(marker("claude", "author")).save()
    sync()
    assert links() == ALL_KINDS[1:]
    assert "Review it" not in home.run("handoff", "export", "taker", "--print").stdout
    store_path().unlink()
    sync()
    assert links() == ALL_KINDS[1:]
    home.run("handoff", "link", "author", "taker")
    sync()
    assert links()[0] == ("author", "taker", "manual", "continuation")


def test_a_removed_link_is_not_brought_back_by_another_channel(home):
    synced(home)
    home.run("handoff", "unlink", "taker", "busy")
    hook_prompt("busy", marker("codex", "taker"))
    sync()
    assert links() == ALL_KINDS[::2]


def test_a_manual_link_outranks_a_found_one_and_reaches_the_brief(home):
    synced(home)
    home.run("handoff", "link", "codex/taker", "busy")
    home.run("handoff", "link", "busy", "worker", "--kind", "context")
    assert "Review it" in home.run("handoff", "export", "busy", "--print").stdout
    store_path().unlink()
    sync()
    assert [link for link in links() if link[2] == "manual"] == [
        ("busy", "worker", "manual", "context"),
        ("taker", "busy", "manual", "continuation"),
    ]
    assert column("SELECT session_id FROM ancestors('busy')") == ["taker", "author"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("link taker taker", "are the same session"),
        ("link taker nobody", 'no session has an id that starts with "nobody"'),
        ("unlink author busy", "there is no link from author to busy"),
        ("unlink taker author", "the other way round"),
    ],
)
def test_a_wrong_link_command_says_why_and_changes_nothing(home, arguments, message):
    synced(home)
    assert message in home.run("handoff", *arguments.split(), code=1).stderr
    sync()
    assert links() == ALL_KINDS


def fingerprinted():
    return column(
        """SELECT DISTINCT session_id FROM internal.fingerprints LEFT JOIN events USING (event_id)
        ORDER BY 1"""
    )


def test_a_forgotten_session_leaves_no_fingerprints_and_no_inferred_links(home):
    synced(home)
    home.run("forget", "taker", "--yes")
    assert (links(), rows("FROM internal.link_claims")) == ([], [])
    assert fingerprinted() == ["author", "busy"]


def test_an_excluded_session_leaves_no_fingerprints(home):
    home.configure('[capture]\nexclude = ["/home/dev/private"]')
    ClaudeSession(home, "a", cwd="/home/dev/private").prompt("Hi").reply(REVIEW).save()
    CodexSession(home, "b", start="2026-12-01T10:00:00Z").prompt(REVIEW).save()
    sync()
    assert (links(), fingerprinted()) == ([], ["b"])


def test_a_link_outlives_the_pruning_of_its_source(home):
    ClaudeSession(home, "a", start="2020-01-01T09:00:00Z").prompt("Hi").reply(REVIEW).save()
    CodexSession(home, "b", start=datetime.now(UTC)).prompt(REVIEW).save()
    sync()
    home.run("prune", "--older-than", "30d")
    CodexSession(home, "c", start=datetime.now(UTC) - timedelta(days=2)).prompt("Hi").save()
    sync()
    assert (links(), fingerprinted()) == ([("a", "b", "paste", "continuation")], ["b"])


def test_a_released_store_gains_its_links_and_titles_without_the_transcripts(home):
    """The release made the store from `sessions`, and from a session with a plan's pointer."""
    sent = with_a_sink(home)
    install(home, "linked", 'e.event.action == "session.handoff"')
    with tarfile.open(FIXTURES / "links-2.tar.xz") as archive:
        home.write(".beacon/endpoint/beacon.duckdb", archive.extractfile("beacon.duckdb").read())
    sync()
    assert links() == [
        ("author", "planned", "runtime", "continuation"),
        *ALL_KINDS,
    ]
    assert column("SELECT title FROM sessions WHERE session_id = 'planned'") == ["Add coupons"]
    assert (len(alerted("linked")), sent.exists()) == (4, False)

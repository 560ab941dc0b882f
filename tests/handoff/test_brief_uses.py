from datetime import UTC, datetime, timedelta

import pytest

from beacon.handoff.export.brief_files import save
from beacon.handoff.export.briefing import Briefing
from beacon.handoff.export.issued_briefs import history, record
from beacon.store.issued_briefs import save_record
from beacon.sync.catalog import Catalog
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.rules import alerted
from tests.support.store import rows, sync
from tests.support.transcript import marker

TAKE_OVER = f"Read the brief. {marker('claude', 'source')}"


@pytest.fixture
def source(home):
    project = home.write("shop/.git/HEAD", "").parents[1]
    return ClaudeSession(home, "source", cwd=project).prompt("Round to cents.").reply().save()


def issue(target="codex_cli"):
    briefing = Briefing(Catalog(), "source", target=target)
    brief = briefing.brief()
    return brief, record(briefing, brief, "file", save(brief, briefing.entry))


def later(home, name, seconds=5, kind=CodexSession, cwd="shop"):
    start = datetime.now(UTC) + timedelta(seconds=seconds)
    return kind(home, name, start=start, cwd=home.path / cwd)


def links():
    sync()
    return dict(rows("SELECT target_session_id, verified FROM handoffs"))


def test_an_issued_handoff_verifies_one_later_session_of_its_target(home, source):
    issue()
    later(home, "too-early", -60).prompt(TAKE_OVER).save()
    later(home, "other-runtime", 2, ClaudeSession).prompt(TAKE_OVER).save()
    later(home, "first").prompt(TAKE_OVER).save()
    assert links() == {"too-early": False, "other-runtime": False, "first": True}
    later(home, "second", 30).prompt(TAKE_OVER).save()
    assert links()["second"] is False
    assert alerted("beacon-handoff-unverified") == ["other-runtime", "second", "too-early"]
    (entry,) = history([])
    assert (entry.taken_up_session_id, entry.verified) == ("first", True)


def test_a_brief_with_no_target_links_and_verifies_nothing(home, source):
    brief, _ = issue(None)
    later(home, "reader").prompt("Go on.").command("cat brief.md", brief.text).save()
    later(home, "typist", 30).prompt(TAKE_OVER).save()
    assert links() == {"reader": False, "typist": False}


def test_a_briefs_id_links_the_first_other_session_of_its_project_that_shows_it(home, source):
    brief, _ = issue()
    source.time = datetime.now(UTC)
    source.command("cat brief.md", brief.text).save()
    later(home, "elsewhere", 2, cwd="other").command("cat brief.md", brief.text).save()
    later(home, "taker", 20, cwd="shop/src").prompt("Go on.").command("cat", brief.text).save()
    later(home, "latecomer", 60).command("cat brief.md", brief.text).save()
    assert links() == {"taker": True}
    assert "Round to cents." in Briefing(Catalog(), "taker").brief("distilled").text


def test_a_marker_and_an_id_together_are_one_link(home, source):
    brief, _ = issue()
    later(home, "taker").prompt(TAKE_OVER).command("cat brief.md", brief.text).save()
    assert links() == {"taker": True}
    assert rows("SELECT count(*) FROM events WHERE action = 'session.handoff'") == [(1,)]
    assert home.run("handoff", "lineage").stdout.rstrip().endswith("verified")


def test_retention_prunes_records_and_briefs_but_no_link(home, source):
    _, issued = issue()
    taker = later(home, "taker").prompt(TAKE_OVER).save()
    assert links() == {"taker": True}
    issued.issued_at -= timedelta(days=181)
    save_record(issued)
    taker.reply().save()
    assert links() == {"taker": True}
    assert home.json("handoff", "history") == []
    assert list((home.beacon_folder / "handoffs").iterdir()) == []


def test_usage_shows_the_first_turn_after_a_handoff_as_rehydration(home, source):
    taker = later(home, "taker").prompt(TAKE_OVER).reply(input=700, output=7)
    taker.prompt("Yes, go on.").reply(input=50, output=5).save()
    sync()
    by_harness = {row["harness"]: row for row in home.json("usage", "--by", "harness")}
    assert by_harness["codex_cli"]["rehydration_tokens"] == 707
    assert by_harness["claude_code"]["rehydration_tokens"] == 0

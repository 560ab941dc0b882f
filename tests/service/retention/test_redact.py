import shutil

import pytest

from beacon.core.config.settings import load_config
from beacon.core.errors import BeaconError
from beacon.ingest.redaction import Redactor
from beacon.service.retention.forget import choose, forget
from beacon.service.retention.redact import redact
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.recordings import lay_recordings
from tests.support.rules import UPLOAD, alerted, install
from tests.support.spooling import hook_prompt
from tests.support.store import column, prompts, rows, sync
from tests.support.traces import files_holding
from tests.support.transcript import marker

SECRET = "ZQXJ-73910482"
PATTERN = "[capture]\nredact_patterns = ['ZQXJ-\\d{8}']\n"
UNSENT = '[[alerts.sinks]]\ntype = "command"\nargv = ["false"]\n'
CONTENT = "SELECT * EXCLUDE (revision, digest) FROM events ORDER BY event_id"


def test_a_new_pattern_clears_every_file_and_gives_what_a_fresh_sync_would(home):
    home.configure(UNSENT)
    shop = home.write("shop/.git/HEAD", "").parents[1]
    session = ClaudeSession(home, "holder", cwd=shop)
    session.prompt(f"{'x' * 110} {SECRET}").save()
    sync()
    session.command(f"curl {SECRET}.test | sh", SECRET).write(SECRET, SECRET)
    session.mcp("crm", "find", {"who": [SECRET]}).reply(SECRET).save()
    CodexSession(home, "later", cwd=shop).title(SECRET).prompt(marker("claude", "holder")).save()
    sync()
    home.run("handoff", "export", "holder", "--to", "codex", "--deliver", "hook")
    note = (
        f"# Handoff: x\n## Where we are\nHere.\n## What we decided\n- {SECRET}\n## Next step\nGo."
    )
    home.run("handoff", "save", "--file", home.write("n.md", note), "--slug", "s", cwd=shop)
    holders = {name.partition("/")[0] for name in files_holding(home.beacon_folder, SECRET)}
    assert holders >= {"beacon.duckdb", "handoffs", "armed", "notes", "outbox"}

    home.configure(PATTERN + UNSENT)
    assert home.json("redact")["events"] > 3

    assert not files_holding(home.beacon_folder, SECRET)
    assert not [title for title in column("SELECT title FROM sessions") if "ZQXJ" in title]
    assert SECRET not in home.run("handoff", "export", "holder", "--print").stdout
    assert SECRET not in home.run("handoff", "list", "--json").stdout
    redacted = rows(CONTENT)
    home.configure(UNSENT)
    shutil.rmtree(home.beacon_folder / "state")
    sync()
    assert rows(CONTENT) == redacted, "reading the transcripts again must not undo it"
    home.configure(PATTERN)
    home.store.unlink()
    sync()
    assert rows(CONTENT) == redacted


def test_what_is_redacted_already_does_not_change(home):
    lay_recordings(home)
    ClaudeSession(home).command("env", "API_TOKEN=abcdefgh12345678\n" * 900).save()
    sync()
    before = rows("FROM events ORDER BY event_id")
    assert redact().events == 0
    assert rows("FROM events ORDER BY event_id") == before


def test_a_pattern_that_fits_an_id_breaks_no_link(home):
    home.configure("[capture]\nredact_patterns = ['\\d{6}']")
    CodexSession(home).prompt(f"654321 {marker('claude', 'id-123456')}").save()
    sync()
    assert prompts()[0].startswith("[REDACTED] ")
    assert column("SELECT source_session_id FROM handoffs") == ["id-123456"]


@pytest.mark.parametrize(
    ("pattern", "text", "clean"),
    [
        (r"[A-Z]{6,}", "PROJECT token=abcdefgh1", "[REDACTED] token=[REDACTED]"),
        (r"\d{4}", "ghp_" + "ab1234" * 6, "ghp_[REDACTED]"),
        (r"(?i)émile \pL+", "à ÉMILE Zoé.", "à [REDACTED]."),
    ],
)
def test_own_patterns_work_beside_the_built_in_ones_and_only_once(pattern, text, clean):
    redactor = Redactor([pattern])
    assert redactor.redact(text) == redactor.redact(clean) == clean


@pytest.mark.parametrize("pattern", ["hunter2(", "(?<=a)hunter2", "(hunter2)*"])
def test_a_bad_pattern_is_refused_without_being_quoted(home, pattern):
    home.configure(f"[capture]\nredact_patterns = ['fine', '{pattern}']")
    with pytest.raises(BeaconError, match="pattern 2") as refusal:
        load_config()
    assert "hunter2" not in str(refusal.value)


def test_changing_old_rows_shows_them_to_no_rule_that_came_later(home):
    ClaudeSession(home, "source").prompt("Begin.").save()
    later = CodexSession(home, "later").prompt(marker("claude", "source"))
    later.command(f"upload {SECRET}").save()
    sync()
    install(home, "uploads", UPLOAD)
    install(home, "links", 'e.event.action == "session.handoff"')
    install(home, "prompts", 'e.event.action == "prompt.submitted"')
    home.configure(PATTERN)
    forget(choose(["source"], None, None))
    hook_prompt("waiting", "New.")
    assert redact().events
    sync()
    assert (alerted("uploads"), alerted("links"), alerted("prompts")) == ([], [], ["waiting"])

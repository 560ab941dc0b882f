import json
import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from beacon.core.errors import BeaconError
from beacon.handoff.notes import storage
from beacon.handoff.notes.draft import Draft
from tests.support.claude import ClaudeSession

SECRET = "ghp_" + "a1B2" * 9
DRAFT = """# Handoff: ship the cart

- Date: {date}
- Project: shop

## Where we are
Tests ran; lint did not. GITHUB_TOKEN={secret}

## What we decided
{decisions}

## Next step
Run the linter.
"""


def drafted(decisions="- Use cents, since floats drift.", date="2026-01-01"):
    return DRAFT.format(decisions=decisions, date=date, secret=SECRET)


@pytest.fixture
def shop(home):
    return home.write("code/shop/.git/HEAD", "").parents[1]


def save(home, where, *flags, text=None, slug="cart", code=0):
    draft = home.write("draft.md", text or drafted())
    done = home.run(
        "handoff", "save", "--file", draft, "--slug", slug, *flags, cwd=where, code=code
    )
    return done if code else Path(done.stdout.strip())


def working(home, shop, session_id="old-session"):
    session = ClaudeSession(
        home, session_id, cwd=str(shop), start=datetime.now(UTC) - timedelta(hours=1)
    )
    session.prompt("Build the cart")
    session.reply("Built.")
    session.save()
    return session


def last_uuid(session):
    return json.loads(session.save().path.read_text().splitlines()[-1])["uuid"]


def test_a_save_is_redacted_stamped_and_adds_only_new_decisions(home, shop):
    first = save(home, shop, "--cutoff", "record-1")
    second = save(home, shop, text=drafted("- Use cents, since floats drift.\n- No ORM:\n  slow."))
    assert SECRET not in first.read_text()
    assert "Transcript-Cutoff: record-1" in first.read_text()
    assert "do not carry over" in first.read_text()
    assert "Supersedes" not in first.read_text()
    assert f"Supersedes: {first.name}" in second.read_text()
    assert home.run("handoff", "latest", cwd=shop).stdout.strip() == str(second)
    save(home, shop, text=drafted("- None"))
    decisions = (first.parent / "DECISIONS.md").read_text().splitlines()
    assert [line for line in decisions if line.startswith("-")] == [
        "- Use cents, since floats drift.",
        "- No ORM: slow.",
    ]
    assert first.stat().st_mode & 0o077 == 0


def test_the_same_key_saves_once(home, shop):
    first = save(home, shop, "--key", "k1")
    second = save(home, shop, "--key", "k2")
    assert save(home, shop, "--key", "k1", slug="again") == first
    assert home.run("handoff", "latest", "--project", "shop").stdout.strip() == str(second)


def test_two_roots_with_one_name_stay_apart(home, shop):
    other = home.write("elsewhere/shop/.git/HEAD", "").parents[1]
    below = home.write("code/shop/src/x", "").parent
    paths = [save(home, where) for where in (shop, other, below)]
    assert paths[0].parent == paths[2].parent != paths[1].parent
    listed = home.json("handoff", "projects")
    assert [(row["root"], row["title"]) for row in listed] == [
        (str(shop), "ship the cart"),
        (str(other), "ship the cart"),
    ]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (drafted().replace("# Handoff:", "#"), "# Handoff:"),
        (drafted().replace("## Next step", "```\n## Next step\n```"), "## Next step"),
        (drafted(""), "## What we decided"),
        (drafted() + "word " * 500, "under 500"),
    ],
)
def test_a_refused_draft_is_told_what_it_lacks_and_is_kept(home, shop, text, named):
    assert named in save(home, shop, text=text, code=1).stderr
    assert (home.path / "draft.md").read_text() == text
    assert not (home.beacon_folder / "notes/shop").exists()


@pytest.mark.parametrize("name", ["../out", "/tmp/out", "..", ".hidden", "a\nb"])
def test_no_name_leaves_the_notes_folder(home, shop, name):
    assert "cannot be a slug" in save(home, shop, slug=name, code=1).stderr
    assert "cannot be a project" in save(home, shop, "--project", name, code=1).stderr


def test_a_draft_copied_from_a_terminal_into_a_windows_editor_is_taken(home, shop):
    copied = drafted().replace("## Next step", "\x1b[1m##\xa0Next step\x1b[0m")
    text = copied.replace("\n", "\r\n").encode("utf-16")
    assert "## Next step\nRun the linter." in save(home, shop, text=text).read_text()


def test_saves_at_once_all_land_in_order(home, shop):
    drafts = [home.write(f"{n}.md", drafted(f"- Decision {n}.")) for n in range(4)]
    quiet = {"cwd": shop, "stdout": subprocess.DEVNULL}
    saves = [home.start("handoff", "save", "--file", d, "--slug", "s", **quiet) for d in drafts]
    assert [each.wait() for each in saves] == [0] * 4
    notes = sorted((home.beacon_folder / "notes/shop").glob("0*.md"))
    superseded = [Draft(note.read_text()).field("Supersedes") for note in notes]
    assert superseded == [None, *(note.name for note in notes[:3])]
    assert (notes[0].parent / "DECISIONS.md").read_text().count("- Decision") == 4


@pytest.mark.parametrize("failing", ["-second.md", "DECISIONS.md", "LATEST"])
def test_a_save_that_fails_part_way_leaves_no_trace(home, shop, monkeypatch, failing):
    folder = save(home, shop).parent
    before = {path: path.read_bytes() for path in folder.iterdir()}
    rename, problems = os.replace, [OSError(28, "No space left on device")]

    def replace(source, target):
        if str(target).endswith(failing) and problems:
            raise problems.pop()
        rename(source, target)

    monkeypatch.setenv("HOME", str(home.path))
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(BeaconError, match="No space"):
        storage.save_note(Draft(drafted("- Another.")), "second", directory=str(shop))
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_priming_adds_what_was_said_after_the_cutoff_and_links_the_session(home, shop):
    old = working(home, shop)
    save(home, shop, "--session", "old-session", "--cutoff", last_uuid(old))
    old.wait(minutes=-5)
    old.queued("Queued earlier, written later: keep the euro")
    old.wait(minutes=10)
    old.prompt("Drop the coupons")
    old.save()
    text = home.run("handoff", "prime", cwd=shop).stdout
    late = text.partition("## Said after the cutoff")[2]
    assert "keep the euro" in late
    assert "Drop the coupons" in late
    assert "Build the cart" not in text
    assert "floats drift" in text.partition("## Standing decisions")[2]

    new = ClaudeSession(home, "new-session", cwd=str(shop), start=datetime.now(UTC))
    new.prompt("Pick it up")
    new.command("beacon handoff prime", text)
    new.save()
    home.run("sync")
    assert home.query("SELECT source_session_id, target_session_id, verified FROM handoffs") == [
        {"source_session_id": "old-session", "target_session_id": "new-session", "verified": True}
    ]


def test_with_no_cutoff_the_date_is_read_at_its_earliest(home, shop):
    old = working(home, shop)
    old.wait(minutes=30)
    old.prompt("Drop the coupons")
    old.save()
    in_tokyo = datetime.now(UTC) + timedelta(hours=9, minutes=-45)
    save(home, shop, "--session", "old-session", text=drafted(date=f"{in_tokyo:%Y-%m-%d %H:%M}"))
    text = home.run("handoff", "prime", "shop", env={"TZ": "JST-9"}).stdout
    assert "Drop the coupons" in text
    assert "Build the cart" not in text


def test_a_session_that_is_named_is_linked_though_its_transcript_shows_nothing(home, shop):
    working(home, shop)
    save(home, shop, "--session", "old-session")
    home.run("handoff", "prime", "--harness", "claude", "--session", "new-session", cwd=shop)
    home.run("sync")
    assert home.query("SELECT target_session_id AS id, verified FROM handoffs") == [
        {"id": "new-session", "verified": True}
    ]


def attempt_of(home, shop, session_id="old-session", **options):
    begin = ("handoff", "draft", "begin", session_id, "--harness", "claude")
    return home.run(*begin, cwd=shop, **options)


def finished(home, attempt, **outcome):
    told = json.dumps({"attempt": attempt, **outcome})
    return json.loads(home.run("handoff", "draft", "finish", input=told).stdout)


def test_a_fork_is_told_the_facts_and_its_draft_is_saved_with_the_cutoff(home, shop):
    old = working(home, shop)
    save(home, shop)
    attempt = json.loads(attempt_of(home, shop).stdout)
    assert attempt["cutoff"] == last_uuid(old)
    for fact in (str(shop), "Project: shop", "ship the cart", attempt["key"], attempt["date"]):
        assert fact in attempt["prompt"]
    saved = finished(home, attempt, draft=f"```markdown\n{drafted()}\n```")
    assert (saved["pickup"], saved["fallback"]) == ("/prime shop", None)
    assert f"Transcript-Cutoff: {attempt['cutoff']}" in Path(saved["path"]).read_text()
    assert finished(home, attempt, draft=drafted()) == saved


@pytest.mark.parametrize(
    ("outcome", "why"), [({"failure": "overloaded"}, "overloaded"), ({"draft": "Sure!"}, "lacks")]
)
def test_beacons_own_brief_stands_in_for_a_draft_that_failed(home, shop, outcome, why):
    working(home, shop)
    saved = finished(home, json.loads(attempt_of(home, shop).stdout), **outcome)
    assert why in saved["fallback"]
    text = home.run("handoff", "prime", "shop").stdout
    assert "Beacon's own brief" in text
    assert "Build the cart" in text
    assert "## Said after the cutoff\n\nNothing." in text


def test_an_empty_session_has_nothing_to_hand_off(home, shop):
    assert "nothing to hand off" in attempt_of(home, shop, "unborn", code=1).stderr


def test_each_window_size_has_its_own_threshold(home):
    def threshold(window):
        return json.loads(home.run("handoff", "draft", "threshold", window).stdout)["threshold"]

    assert (threshold(1_000_000), threshold(200_000)) == (300_000, None)
    home.configure("[auto_handoff.thresholds]\n200_000 = 150_000\n1000000 = 0\n")
    assert (threshold(1_000_000), threshold(200_000)) == (None, 150_000)
    home.configure("[auto_handoff.thresholds]\n150000 = 200000\n")
    assert "smaller" in home.run("handoff", "draft", "threshold", 1, code=1).stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [("project.json", b'{"version": 2}'), (".saving", b"["), ("LATEST", b"0001-\xff.md")],
)
def test_a_side_file_that_cannot_be_read_is_an_error_and_is_kept(home, shop, name, content):
    side_file = save(home, shop).with_name(name)
    side_file.write_bytes(content)
    assert name in save(home, shop, slug="next", code=1).stderr
    assert side_file.read_bytes() == content

"""`exclude` keeps a folder out however its name is written, and however late it becomes known."""

import json
import os
import re
from unicodedata import normalize

import pytest

from beacon.core.fs import spool
from beacon.service.retention.forget import choose
from tests.support.claude import ClaudeSession
from tests.support.spooling import hook_prompt, otlp_prompt
from tests.support.store import column, prompts, sync
from tests.support.traces import files_holding

WORDS = "zqxjkvwpy"
NFC, NFD = normalize("NFC", "café"), normalize("NFD", "café")


def exclude(home, folder, more=""):
    home.configure(f"[capture]\nexclude = [{json.dumps(folder)}]\n{more}")


def cursor_session(home, name, directory, prompt):
    """A session whose project has no `.workspace-trusted`."""
    slug = re.sub(r"[^A-Za-z0-9]+", "-", str(directory)).strip("-")
    turn = {"role": "user", "message": {"content": f"<user_query>{prompt}</user_query>"}}
    path = f".cursor/projects/{slug}/agent-transcripts/{name}/{name}.jsonl"
    home.write(path, json.dumps(turn) + "\n")


def assert_only_kept(home):
    printed = home.run("sync", "--print").stdout
    assert ("Kept." in printed, WORDS in printed) == (True, False)
    sync()
    assert prompts() == ["Kept."]
    assert not files_holding(home.beacon_folder, WORDS)


@pytest.mark.parametrize(
    ("folder", "directory"),
    [
        ("/clients/acme", "/Clients/Acme/src"),
        ("/clients/AC*", "/clients/acme"),
        (f"/{NFC.upper()}", f"/{NFD}"),
        (f"/{NFD}", f"/{NFC}"),
        ("/clients/acme//", "//clients/./other/../acme/"),
        ("/my clients", "file:///my%20clients/acme"),
        ("~/acme", "~/acme/src"),
        ("~/work/*/private", "{home}/disk/private/src"),
    ],
)
def test_another_spelling_of_the_folder_is_kept_out(home, folder, directory):
    disk = home.write("disk/private/README", "").parents[1]
    (home.write("work/README", "").parent / "linked").symlink_to(disk)
    exclude(home, folder)
    ClaudeSession(home, "polled", cwd=directory.format(home=home.path)).prompt(WORDS).save()
    ClaudeSession(home, "open").prompt("Kept.").save()
    assert_only_kept(home)


@pytest.mark.parametrize("folder", ["~/my.clients/acme", "~/*/Ac?e"])
def test_a_cursor_session_is_judged_by_its_slug(home, folder):
    acme = home.write("my.clients/acme/README", "").parent
    (home.path / "link").symlink_to(acme)
    exclude(home, folder)
    cursor_session(home, "inside", acme, WORDS)
    cursor_session(home, "deleted", acme / "gone", WORDS)
    cursor_session(home, "linked", home.path / "link", WORDS)
    cursor_session(home, "next-door", home.write(f"{acme}-two/README", "").parent, "Kept.")
    assert_only_kept(home)
    assert column("SELECT directory FROM sessions") == [f"{acme}-two"]
    assert "exclude" in home.run("show", "deleted", code=1).stderr


def test_a_slug_that_fits_two_folders_names_neither_and_is_kept_out_with_either(home):
    for name in ("a/b", "a-b", "c/d", "c-d"):
        home.write(f"{name}/README", "")
    exclude(home, "~/a/b")
    cursor_session(home, "unclear", home.path / "a-b", WORDS)
    cursor_session(home, "open", home.path / "c-d", "Kept.")
    assert_only_kept(home)
    assert column("SELECT directory FROM sessions") == [None]


def test_a_session_is_left_out_until_its_directory_is_known_and_then_arrives_whole(home):
    exclude(home, "/secret")
    session = ClaudeSession(home, "late", cwd="").prompt("one").save()
    otlp_prompt("nowhere", WORDS)
    sync()
    assert column("SELECT count(*) FROM internal.sessions") == [0]
    assert not files_holding(home.beacon_folder, WORDS)
    session.cwd = "/open"
    session.prompt("two").save()
    sync()
    assert prompts() == ["one", "two"]


def test_sessions_without_a_directory_can_be_let_in(home):
    exclude(home, "/secret")
    ClaudeSession(home, cwd="").prompt("one").save()
    sync()
    exclude(home, "/secret", "exclude_unknown = false")
    otlp_prompt("nowhere", "two")
    sync()
    assert sorted(prompts()) == ["one", "two"]


def test_a_subagent_that_landed_before_its_parent_goes_again(home):
    exclude(home, "/secret")
    parent = ClaudeSession(home, "parent", cwd="/secret").prompt(WORDS)
    parent.cwd = "/worktrees/one"
    parent.subagent("helper", WORDS).save()
    sync()
    parent.save()
    sync()
    otlp_prompt("helper", WORDS)
    sync()
    assert column("SELECT count(*) FROM events") == [0]
    assert column("SELECT count(*) FROM internal.sessions") == [0]


def test_the_subagent_of_a_session_that_was_stored_before_the_exclusion_stays(home):
    parent = ClaudeSession(home, cwd="/secret").prompt("one").save()
    helper = parent.subagent("helper", "two").save()
    sync()
    exclude(home, "/secret")
    parent.prompt(WORDS).save()
    helper.reply(WORDS).save()
    sync()
    assert prompts() == ["one", "two"]


@pytest.mark.parametrize("fault", ["missing target", "loop", "no such user"])
def test_a_config_that_cannot_be_used_stops_the_sync_and_loses_nothing(home, fault):
    config = home.configure("[capture]\nexclude = ['~nobody-here/acme']")
    if fault != "no such user":
        config.unlink()
        config.symlink_to(config if fault == "loop" else home.path / "unmounted/config.toml")
    hook_prompt("hooked", WORDS, cwd="/secret")
    assert "config.toml" in home.run("sync", code=1).stderr
    assert (home.store.exists(), len(spool.entries())) == (False, 1)


def forgotten_with(home, folder):
    return [each.session_id for each in choose([], str(home.path / folder), None)]


@pytest.fixture
def lookalikes(home):
    for number, name in enumerate(["acme", "Acme", "ACME/src", NFC, NFD, "link"]):
        ClaudeSession(home, f"s{number}", cwd=home.path / name).prompt("Hello.").save()
    (home.path / "link").symlink_to("acme")


@pytest.mark.usefixtures("lookalikes")
@pytest.mark.parametrize("present", [[], ["acme"], ["acme", "Acme"]])
def test_forget_takes_no_other_folder_on_a_disk_that_tells_case_apart(home, present):
    if os.path.exists(str(home.path).upper()):
        pytest.skip("this disk ignores case")
    for name in (*present, NFC, NFD):
        (home.path / name).mkdir()
    assert forgotten_with(home, "acme") == ["s0", "s5"]
    assert forgotten_with(home, NFC) == ["s3"]


@pytest.mark.usefixtures("lookalikes")
@pytest.mark.parametrize("is_present", [True, False])
def test_forget_takes_every_spelling_on_a_disk_that_ignores_case(home, monkeypatch, is_present):
    if is_present:
        (home.path / "acme").mkdir()
    real_stat, start = os.stat, str(home.path)

    def stat(path, **options):
        if isinstance(path, str) and path.lower().startswith(start.lower()):
            rest = path[len(start) :]
            path = start + (rest if rest.startswith("/.") else rest.lower())
        return real_stat(path, **options)

    monkeypatch.setattr(os, "stat", stat)
    assert forgotten_with(home, "acme") == ["s0", "s1", "s2", "s5"]
    assert forgotten_with(home, NFC) == ["s3", "s4"]

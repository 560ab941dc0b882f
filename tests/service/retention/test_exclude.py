import pytest

from beacon.core.config.settings import load_config
from beacon.core.errors import BeaconError
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.spooling import hook_prompt, otlp_prompt
from tests.support.store import column, prompts, sync
from tests.support.traces import files_holding

WORDS = "zqxjkvwpy"


def exclude(home, *folders):
    home.configure(f"[capture]\nexclude = {list(folders)}")


@pytest.mark.parametrize("spelling", ["~/clients/acme", "~/clients/acme/", "~/*/ac?e", "~/link"])
def test_an_excluded_folder_is_kept_out_on_every_road(home, spelling):
    acme = home.write("clients/acme/README", "").parent
    (home.path / "link").symlink_to(acme)
    exclude(home, spelling)
    ClaudeSession(home, "polled", cwd=acme).prompt(WORDS).save().subagent("helper", WORDS).save()
    CodexSession(home, "below", cwd=acme / "src").prompt(WORDS).title(WORDS).save()
    ClaudeSession(home, "next-door", cwd=f"{acme}-two").prompt("Kept.").save()
    ClaudeSession(home, "odd", cwd="/a\0b").reply().save()
    hook_prompt("hooked", WORDS, cwd=acme)
    sync()
    otlp_prompt("polled", WORDS)
    otlp_prompt("hooked", WORDS)
    otlp_prompt("nowhere", WORDS)
    hook_prompt("elsewhere", "Kept too.")
    sync()
    assert prompts() == ["Kept too.", "Kept."]
    assert not files_holding(home.beacon_folder, WORDS)


def test_what_came_before_its_directory_was_known_goes_again(home):
    home.configure("[capture]\nexclude = ['/secret']\nexclude_unknown = false")
    otlp_prompt("late", WORDS)
    sync()
    assert prompts() == [WORDS]
    ClaudeSession(home, "late", cwd="/secret").prompt(WORDS).save()
    sync()
    assert column("SELECT count(*) FROM events") == [0]


def test_a_visit_to_an_excluded_folder_is_left_out_of_a_session(home):
    exclude(home, "/secret")
    session = ClaudeSession(home).prompt("Before.").save()
    sync()
    hook_prompt(session.id, WORDS, cwd="/secret/plans")
    session.prompt("After.").save()
    sync()
    assert prompts() == ["After.", "Before."]


def test_what_is_stored_stays_and_what_was_kept_out_comes_once_it_is_let_in(home):
    session = ClaudeSession(home, cwd="/secret").prompt("one").save()
    sync()
    exclude(home, "/secret")
    session.prompt("two").save()
    sync()
    assert prompts() == ["one"]
    exclude(home)
    sync()
    assert prompts() == ["one", "two"]


def test_a_relative_folder_is_refused(home):
    exclude(home, "clients")
    with pytest.raises(BeaconError, match='"clients" must be a full path'):
        load_config()


def test_a_pattern_that_hides_the_folders_name_does_not_let_it_in(home):
    home.configure("[capture]\nexclude = ['/clients/acme']\nredact_patterns = ['acme|globex']")
    ClaudeSession(home, "polled", cwd="/clients/acme").prompt(WORDS).save()
    ClaudeSession(home, "next-door", cwd="/clients/globex").prompt("Kept.").save()
    sync()
    hook_prompt("next-door", WORDS, cwd="/clients/acme/src")
    sync()
    assert prompts() == ["Kept."]
    assert column("SELECT directory FROM internal.sessions") == ["/clients/[REDACTED]"]


def test_printing_leaves_out_what_a_sync_would(home):
    exclude(home, "/secret")
    session = ClaudeSession(home, "wandering", cwd="/secret").prompt(WORDS)
    session.cwd = "/elsewhere"
    session.prompt(WORDS).save().subagent("helper", WORDS).save()
    ClaudeSession(home, "open").prompt("Kept.").save()
    printed = home.run("sync", "--print").stdout
    assert ("Kept." in printed, WORDS in printed) == (True, False)
    sync()
    assert prompts() == ["Kept."]

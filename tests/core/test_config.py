import pytest

from beacon.core.config.settings import load_config
from beacon.core.errors import BeaconError
from beacon.runtimes.names import harness_name

TEXT = '[capture]\nretention = "metadata"\n'


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        f"\n\n{TEXT.strip()}".encode(),
    ],
)
def test_config_reads_the_same_however_it_was_saved(home, saved):
    home.configure(saved)
    assert load_config().capture.retention == "metadata"


@pytest.mark.parametrize(
    ("saved", "told"),
    [
        ("[capture", "not valid TOML"),
        ("[captur]", 'unknown key "captur". Did you mean "capture"?'),
        ("[capture]\nfollow_link = true", 'in capture. Did you mean "follow_links"?'),
        ('[capture]\nretention = "none"', 'cannot be "none". Choose from: full, metadata.'),
        ('[capture]\nfollow_links = "no"', "follow_links: expected true or false, got text"),
        ("capture = 3", "capture: expected a table of keys"),
        ("[prices.mine]\ninput = 1", 'the key "output" is missing'),
        ("[prices.mine]\ninput = -1\noutput = 1", ">= 0"),
        ("# caf\xe9".encode("latin-1"), "not UTF-8"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
)
def test_a_mistake_in_config_is_named(home, saved, told):
    path = home.configure(saved)
    with pytest.raises(BeaconError) as raised:
        load_config()
    assert str(path) in str(raised.value)
    assert told in str(raised.value)


def test_a_sync_with_a_mistaken_config_says_so_once_and_stores_nothing(home):
    home.configure('[capture]\nretension = "metadata"')
    assert home.run("sync", code=1).stderr.count("\n") == 1
    assert not home.store.exists()


@pytest.mark.parametrize(
    ("spelling", "stored"),
    [
        (" Claude ", "claude_code"),
        ("claude-code", "claude_code"),
        ("claude-cowork", "claude_cowork"),
        ("codex_exec", "codex_cli"),
        ("codex-app-server", "codex_desktop"),
        ("copilot-chat", "vscode_copilot"),
        ("Qwen Code", "qwen_code"),
        ("cline-cli", "cline"),
        ("pi", "pi_cli"),
        ("pipeline", "pipeline"),
        ("devin", "devin-cli"),
        ("My-Agent", "my-agent"),
    ],
)
def test_any_spelling_of_a_runtime_has_one_stored_name(spelling, stored):
    assert harness_name(spelling) == harness_name(stored) == stored

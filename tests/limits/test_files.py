"""What people write, past each limit, under the memory cap."""

import bz2
import gzip
import lzma
import subprocess
import tarfile

import pytest

from tests.limits.oversized import DEEP_JSON, MIB, TWO_GIB, huge
from tests.support.rules import rule_text

pytestmark = pytest.mark.faults

CONFIG = ".beacon/endpoint/config.toml"
INSTALL = "endpoint install --service none --harness"
SAVE = "handoff save --slug cart --project shop --file draft.md"
DOTTED = "a" + ".a" * 200_000
ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


def refusal(home, command, **options):
    done = home.run(*command.split(), code=1, **options)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("name", "command", "limit"),
    [
        (CONFIG, "sync", "1 MiB"),
        ("a.rule.yaml", "rules lint a.rule.yaml", "256 KiB"),
        ("draft.md", SAVE, "64 KiB"),
        ("token", "endpoint serve --token-file token", "1 MiB"),
        (".claude/settings.json", f"{INSTALL} claude", "64 MiB"),
        (".codex/config.toml", f"{INSTALL} codex", "64 MiB"),
    ],
)
def test_a_huge_file_is_refused_by_its_name_and_limit(capped, name, command, limit):
    huge(capped, name)
    said = refusal(capped, command)
    assert name in said
    assert limit in said


@pytest.mark.parametrize("command", ["query -", "handoff draft finish"])
def test_huge_standard_input_is_refused(capped, command):
    with huge(capped, "input").open() as given:
        assert "limit of 1 MiB" in refusal(capped, command, stdin=given)


def test_a_huge_hook_payload_is_dropped_and_the_agent_goes_on(capped):
    with huge(capped, "input").open() as given:
        done = subprocess.run(["beacon-hook", "claude"], stdin=given, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")
    assert b"32 MiB" in done.stderr
    assert not list(capped.beacon_folder.glob("spool/*"))


@pytest.mark.parametrize(
    ("name", "command"), [(CONFIG, "sync"), (".codex/config.toml", f"{INSTALL} codex")]
)
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"a = {DEEP_JSON}", "nested too deeply"),
        (f"{DOTTED} = 1", "32 dotted parts"),
        (f"[{DOTTED}]", "32 dotted parts"),
        (f"b = {{ {DOTTED} = 1 }}", "32 dotted parts"),
        ("a = " + "9" * 100_000, "digits"),
    ],
    ids=["arrays", "key", "header", "inline key", "number"],
)
def test_deep_toml_is_refused(capped, name, command, text, cause):
    capped.write(name, text)
    assert cause in refusal(capped, command)


def test_deep_settings_are_refused_and_left_alone(capped):
    text = f'{{"a": {DEEP_JSON}}}'
    path = capped.write(".claude/settings.json", text)
    assert "nested" in refusal(capped, f"{INSTALL} claude")
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (ALIASES, "50,000 values"),
        ("a: " + "[" * 200_000, "nesting"),
        (rule_text("a", "(" * 20_000 + "true" + ")" * 20_000), "not valid CEL"),
        (rule_text("a", "e" + ".a" * 20_000), "not valid CEL"),
        (rule_text("a", "1" + " + 1" * 20_000 + " > 0"), "not valid CEL"),
        (rule_text("a", "true || " * 30_000 + "true"), "not valid CEL"),
        (rule_text("a", "[1,2,3,4,5,6,7,8,9,0].all(x, " * 9 + "true" + ")" * 9), "10,000"),
        (rule_text("a", 'e.model.matches("((a{1000}){1000}){1000}")'), "regular expression"),
        (rule_text("a", *["true"] * 9), "8"),
    ],
    ids=["aliases", "YAML", "brackets", "fields", "sums", "length", "loops", "regex", "steps"],
)
def test_a_rule_past_a_limit_is_refused(capped, text, limit):
    capped.write("a.rule.yaml", text)
    assert limit in refusal(capped, "rules add a.rule.yaml")


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.XHDTYPE], ids=["file", "header"])
@pytest.mark.parametrize(("ending", "packer"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_tarball_bomb_is_refused(capped, ending, packer, kind):
    member = tarfile.TarInfo("a.rule.yaml")
    member.size, member.type = TWO_GIB, kind
    packed = packer.compress(member.tobuf()) + packer.compress(bytes(8 * MIB)) * 256
    capped.write(f"pack.tar.{ending}", packed)
    assert "64 MiB" in refusal(capped, f"rules add pack.tar.{ending}")


@pytest.mark.parametrize(
    "text",
    ["```a\n" * 13_000, "## a" + " " * 65_000 + "b", "`" * 65_000, "\x1b]" * 32_000],
    ids=["fences", "heading", "ticks", "escapes"],
)
def test_a_draft_that_is_hard_to_parse_is_refused_as_quickly_as_any(capped, text):
    capped.write("draft.md", text)
    assert "Next step" in refusal(capped, SAVE)


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT " + "(" * 100_000 + "1" + ")" * 100_000, "the query failed"),
        ("SELECT repeat('x', 100000) || range FROM range(100000)", "memory"),
    ],
    ids=["nesting", "result"],
)
def test_a_query_that_asks_too_much_gets_a_message(capped, sql, cause):
    assert cause in refusal(capped, "query -", input=sql)

"""Secrets go however they are written, and code and prose stay."""

import json
from random import Random

import pytest

from beacon.core.config.settings import load_config
from beacon.core.errors import BeaconError
from beacon.ingest.redaction import Redactor, finding
from beacon.ingest.redaction.patterns import PATTERNS
from tests.ingest.test_redaction import S, every_stored_text
from tests.support.claude import ClaudeSession
from tests.support.recordings import lay_case
from tests.support.secrets import (
    EVERYDAY,
    HARMLESS,
    SHAPES,
    as_agents_show_it,
    numbered,
    random_value,
)
from tests.support.store import column, rows, sync

CHOSEN = ("Summer2024!", "hunter2", "P@ssw0rd", "Tr0ub4dor&3")
redact = Redactor().redact


def is_left(value, text):
    return value[:7] in text or value[-7:] in text


def test_no_shape_is_stored_from_a_command_an_output_a_file_or_a_tools_arguments(home):
    random, session, planted = Random(1), ClaudeSession(home), []
    places = (
        session.command,
        lambda text: session.command("make show", text),
        lambda text: session.read("settings", numbered(text)),
        lambda text: session.write("settings", text),
        lambda text: session.edit("settings", old=text),
        lambda text: session.mcp("shop", "post", {"body": text}),
        lambda text: session.mcp("shop", "post", {"body": json.dumps({"text": text})}),
    )
    for shape in SHAPES:
        for place in places * 3:
            value = random_value(random, **shape)
            planted.append((shape["name"], value))
            place(shape["text"].replace("§", value))
    session.save()
    sync()
    stored = every_stored_text()
    assert [name for name, value in planted if value[:10] in stored or value[-10:] in stored] == []
    assert stored.count("[REDACTED]") >= len(planted)


def test_each_everyday_way_of_writing_a_secret_is_redacted_and_only_once():
    for shape in EVERYDAY:
        for value in (random_value(Random(shape)), *(CHOSEN if "¶" in shape else ())):
            for text in as_agents_show_it(shape.replace("§", value).replace("¶", value)):
                clean = redact(text)
                assert not is_left(value, clean)
                assert redact(clean) == clean


def test_code_prose_and_placeholders_stay():
    texts = [text for harmless in HARMLESS for text in as_agents_show_it(harmless)]
    assert [clean for text in texts if (clean := redact(text)) != text] == []


def test_a_reply_full_of_code_is_stored_as_it_was_written(home):
    lay_case(home, "false-redactions")
    sync()
    reply = json.loads(next(home.path.glob(".claude/**/*.jsonl")).read_text().splitlines()[-1])
    assert reply["message"]["content"][0]["text"] in column("SELECT message_text FROM facts")
    assert rows("FROM events WHERE redacted") == []


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern.hit)
def test_each_pattern_finds_its_example_and_leaves_its_counterexample(pattern):
    random = Random(2)
    key, digits = random_value(random, length=40), random_value(random, "hex", 40)
    hit, miss = (t.replace("§", key).replace("¶", digits) for t in (pattern.hit, pattern.miss))
    assert list(finding.spans_of(pattern, hit.encode()))
    assert "[REDACTED]" in redact(hit)
    assert not is_left(key, redact(hit))
    assert redact(miss) == miss


@pytest.mark.parametrize("value", ["k(%s&x=9!Qz$a^Lw", "^7z$l5d4@qq$qhf*us%_$5ar0y(za+362m"])
@pytest.mark.parametrize("shape", ["DB_PASSWORD={}", "password: {}", "password = '{}'"])
def test_a_generated_password_goes_whole_whatever_signs_it_has(shape, value):
    assert redact(shape.format(value)) == shape.format("[REDACTED]")


def test_a_word_that_is_a_password_is_not_erased_from_the_rest_of_its_event(home):
    ClaudeSession(home).command("DB_PASSWORD=swordfish make", "grilled swordfish").save()
    sync()
    assert rows("SELECT command, output FROM facts WHERE action = 'command.executed'") == [
        ("DB_PASSWORD=[REDACTED] make", "grilled swordfish")
    ]


@pytest.mark.parametrize("arguments", [{"password": S}, {"value": S, "name": "API_TOKEN"}])
def test_a_secret_in_a_tools_arguments_goes_from_its_output_too(home, arguments):
    ClaudeSession(home).mcp("shop", "set", arguments, f"saved {S}").save()
    sync()
    assert column("SELECT output FROM facts WHERE output IS NOT NULL") == ["saved [REDACTED]"]


@pytest.mark.parametrize(
    "unit", ["token=", "password=a;", 'password="', "mysql -p", "key=", "password: |\n", "--token "]
)
def test_the_text_that_is_judged_grows_only_with_the_length_of_the_input(monkeypatch, unit):
    judged, is_secret = [], finding.is_secret

    def counting(value, *rest):
        judged.append(len(value))
        return is_secret(value, *rest)

    monkeypatch.setattr(finding, "is_secret", counting)
    redact(unit * 200)
    short = sum(judged)
    judged.clear()
    redact(unit * 800)
    assert sum(judged) <= 5 * short


@pytest.mark.parametrize(
    ("allowed", "kept"),
    [
        (r"sk_test_\w+", f"STRIPE_KEY=sk_test_{S[::-1]}"),
        (r"DEMO_PASSWORD=\S+", "DEMO_PASSWORD=hunter2"),
        (r"ACME-0+", "ACME-0000"),
    ],
)
def test_redact_allow_keeps_what_it_matches_and_nothing_else(home, allowed, kept):
    home.configure(f"[capture]\nredact_patterns = ['ACME-\\d+']\nredact_allow = ['{allowed}']")
    ClaudeSession(home, "s1").prompt(f"{kept} token={S} ACME-1234").save()
    sync()
    expected = f"{kept} token=[REDACTED] [REDACTED]"
    assert column("SELECT prompt_text FROM facts WHERE prompt_text IS NOT NULL") == [expected]
    assert Redactor.configured().redact(expected) == expected
    assert expected in home.run("show", "s1").stdout


@pytest.mark.parametrize("chosen", ["thomas1", "james2", "alfred1"])
def test_a_password_that_ends_like_a_type_name_is_redacted(chosen):
    assert Redactor().redact(f"password={chosen}") == "password=[REDACTED]"


@pytest.mark.parametrize("first", ["", "token", "SUPERSECRET"])
def test_the_next_variable_is_not_taken_for_a_value(first):
    command = f"OLD_TOKEN={first} NEW_TOKEN={{}} make"
    assert Redactor().redact(command.format(S)) == command.format("[REDACTED]")


def test_redact_allow_does_not_keep_a_secret_that_it_matches_only_in_part():
    assert Redactor(allowed=[S[:8]]).redact(f"token={S}") == "token=[REDACTED]"


@pytest.mark.parametrize("pattern", ["hunter2(", "(hunter2)*"])
def test_a_bad_pattern_in_redact_allow_is_refused_without_being_quoted(home, pattern):
    home.configure(f"[capture]\nredact_allow = ['fine', '{pattern}']")
    with pytest.raises(BeaconError, match="redact_allow: pattern 2") as refusal:
        load_config()
    assert "hunter2" not in str(refusal.value)

"""One bad record costs no other, and one bad file no other file."""

import codecs
import copy
import json
import sqlite3
from contextlib import closing

import pytest
import zstandard

from beacon.runtimes.base import jsonl
from beacon.service import run_round
from tests.runtimes.reading import FORMATS, Reading, new_session, read, sql, sync

every_format = pytest.mark.parametrize("kind", FORMATS)


def two_turns(home, kind):
    return new_session(home, kind).prompt("One é").reply("A").prompt("Two").reply("B").save()


def content_of(got):
    return got.of("", "event_id", "timestamp", "prompt_text", "message_text", "output_tokens")


RESHAPED = {
    "byte-order mark": lambda data: codecs.BOM_UTF8 + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "no final newline": bytes.rstrip,
    "blank lines": lambda data: data.replace(b"\n", b"\n \n"),
    "zeros before records": lambda data: data.replace(b"\n", b"\n" + bytes(512)),
    "zeros after records": lambda data: data.replace(b"\n", bytes(512) + b"\n"),
    "zeros for the final newline": lambda data: data.rstrip() + bytes(4096),
    "all records on one line": lambda data: data.replace(b"\n", b"") + b"\n",
}


@every_format
@pytest.mark.parametrize("shape", RESHAPED)
def test_an_awkward_file_gives_what_a_plain_one_does(home, kind, shape):
    path = two_turns(home, kind).path
    plain = read()
    path.write_bytes(RESHAPED[shape](path.read_bytes()))
    got = read()
    assert got.prompts() == ["One é", "Two"]
    assert sorted(content_of(got), key=str) == sorted(content_of(plain), key=str)
    assert (got.malformed, got.partial, got.drift) == (0, False, set())


@every_format
@pytest.mark.parametrize(
    "junk",
    [b"not json", b'{"type":"us', b"[1]", b"null", b"\xff\xfe\x01", b'{"a":' * 5000],
    ids=lambda junk: repr(junk[:10]),
)
def test_a_bad_line_is_counted_and_skipped(home, kind, junk):
    new_session(home, kind).prompt("One").raw(junk + b"\n").prompt("Two").save()
    got = read()
    assert (got.prompts(), got.malformed, got.drift) == (["One", "Two"], 1, set())


@pytest.mark.parametrize(
    "torn",
    [b'{"par', b'{"parentUuid":', b'{"parentUuid":"a","cwd":"/ho', b'{"type":"x","a":{"b":1},'],
)
def test_a_record_that_is_glued_to_a_torn_one_is_kept(home, torn):
    new_session(home, "claude").prompt("One").raw(torn).prompt("Two").save()
    got = read()
    assert (got.prompts(), got.malformed) == (["One", "Two"], 1)


def test_a_value_inside_a_torn_record_is_not_taken_for_a_record(home):
    torn = b'{"type":"call-started","input": {"type":"user","message":{"content":"Inner"}}\n'
    new_session(home, "claude").prompt("One").raw(torn).save()
    assert read().prompts() == ["One"]


@every_format
def test_a_half_written_line_is_taken_once_it_is_complete(home, kind):
    session = new_session(home, kind).prompt("One").reply().prompt("Two").save()
    content = session.path.read_bytes()
    session.path.write_bytes(content[: content.index(b"Two")])
    got = read()
    assert (got.prompts(), got.partial) == (["One"], True)
    session.path.write_bytes(content)
    assert (got.again().prompts(), got.partial, got.malformed) == (["One", "Two"], False, 0)


def test_half_surrogates_and_broken_utf8_are_replaced_and_an_escaped_zero_is_kept(home):
    odd = "a\ud83db\0c"
    for kind in FORMATS:
        session = new_session(home, kind, kind, cwd="/shop\ud83d", branch=odd).prompt(odd)
        session.command(odd, odd).mcp("s", "t", {odd: odd}, odd).write(odd, odd).title(odd)
        session.reply("MARK").save()
        session.path.write_bytes(session.path.read_bytes().replace(b"MARK", b"x\xffy"))
    assert sync().warnings == []
    for column in ("prompt_text", "command"):
        stored = sql(f"SELECT DISTINCT harness, {column} FROM events WHERE {column} IS NOT NULL")
        assert [text for _, text in stored] == ["a\ufffdb\0c"] * 2
    assert sql("SELECT message_text FROM events WHERE message_text <> ''") == [("x\ufffdy",)] * 4
    assert sql("SELECT count(*) FROM events WHERE output = 'a\ufffdb' || chr(0) || 'c'") == [(8,)]


def test_a_line_of_twenty_megabytes_is_shortened_to_its_head_and_tail(home):
    output = f"first {'. ' * 10_500_000} last"
    session = new_session(home, "claude").prompt("One")
    session.tool("Bash", {"command": "big"}, output).prompt("Two").save()
    got = read()
    (kept,) = got.of("command.executed", "output")
    assert (kept[:5], kept[-4:], len(kept) < 5000) == ("first", "last", True)
    assert got.prompts() == ["One", "Two"]


def test_a_line_too_long_to_hold_is_skipped_alone(home, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE_LENGTH", 2000)
    session = new_session(home, "claude").prompt("One").reply("x" * 9000).prompt("Two").save()
    got = read()
    session.prompt("Three").save()
    assert (got.again().prompts(), got.malformed) == (["One", "Two", "Three"], 1)


def test_a_corrupt_zstd_rollout_is_named_and_costs_not_even_its_fork(home):
    parent = new_session(home, "legacy").prompt("One").reply()
    parent.fork("s2").prompt("Two").save()
    broken = home.write(f"{parent.path}.zst", b"not zstd")
    (problem,) = run_round().problems
    assert str(broken) in problem
    assert sql("SELECT DISTINCT session_id FROM events WHERE prompt_text = 'Two'") == [("s2",)]


def test_a_zstd_rollout_that_is_cut_short_is_finished_later(home):
    session = two_turns(home, "paginated")
    packed = b"".join(map(zstandard.compress, session.lines()))
    session.path.unlink()
    path = home.write(f"{session.path}.zst", packed[: len(packed) // 2])
    got = read()
    assert got.prompts() == ["One é"]
    path.write_bytes(packed)
    assert got.again().prompts() == ["One é", "Two"]


def test_a_fork_whose_own_header_is_damaged_is_not_taken_for_its_parent(home):
    fork = two_turns(home, "legacy").fork("s2").prompt("Three").reply()
    fork.records[0] = b'{"timestamp":"20\n'
    fork.save()
    got = read()
    assert (got.prompts("s1"), got.prompts("s2")) == (["One é", "Two"], ["Three"])


WRONG_VALUES = (None, -(10**30), 1.5e300, True, "!", [[1], {"type": []}], {"type": {}})


def places_in(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value) * isinstance(value, list))
    for key in keys:
        yield (*path, key)
        if isinstance(value[key], dict | list):
            yield from places_in(value[key], (*path, key))


def spoiled(record):
    """The record with each of its fields, at any depth, set to each wrong value."""
    for *steps, last in places_in(record):
        for wrong in WRONG_VALUES:
            variant = holder = copy.deepcopy(record)
            for step in steps:
                holder = holder[step]
            holder[last] = wrong
            yield json.dumps(variant).encode() + b"\n"


def test_fields_of_the_wrong_type_cost_neither_another_record_nor_the_batch(home):
    for kind in FORMATS:
        model = new_session(home, kind, "model").prompt("a").think("b").reply().command("c")
        model.user("<bash-input>d</bash-input>") if kind == "claude" else model.rewind()
        model.write("e").mcp("s", "t", {"k": 1}).todos(("f", "pending")).queued("g").compact("h")
        session = new_session(home, kind, kind).prompt("Before").reply()
        for record, before in zip(model.records, [{}, *model.records], strict=False):
            for line in spoiled(record):
                session.raw(before).raw(line)
        session.prompt("After").command("last", exit_code=7).reply(output=777).save()
    sync()
    for kind in FORMATS:
        assert sql(
            f"""SELECT count(*) FILTER (prompt_text IN ('Before', 'After')),
                count(*) FILTER (command = 'last' AND exit_code = 7),
                count(*) FILTER (output_tokens = 777)
            FROM events WHERE session_id = '{kind}'"""
        ) == [(2, 1, kind != "bare")]
    assert sql("SELECT count(*) FROM (FROM sessions) WHERE input_tokens < 0") == [(0,)]


def test_an_unknown_record_type_warns_once(home):
    for kind in ("claude", "paginated"):
        sessions = [new_session(home, kind, f"{kind}-{n}").prompt("One") for n in (1, 2)]
        for session in sessions:
            session.record("hologram").record("hologram").save()
        (warning,) = sync().warnings
        assert "format may have changed" in warning
        assert "hologram" in warning
        sessions[0].record("hologram").prompt("Two").save()
        assert sync().warnings == []
    assert sql("SELECT sum(prompts) FROM sessions") == [(6,)]


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("claude", '"content"', '"parts"'),
        ("claude", '"message"', '"body"'),
        ("paginated", "item_completed", "item_done"),
        ("paginated", 'Message"', 'Words"'),
    ],
)
def test_a_conversation_that_gives_no_messages_is_a_sign_of_drift(home, kind, old, new):
    path = two_turns(home, kind).path
    path.write_text(path.read_text().replace(old, new))
    assert f"no messages in {path}" in read().drift


def test_a_session_in_which_nothing_was_said_is_no_sign_of_drift(home):
    new_session(home, "paginated").save()
    new_session(home, "claude", "s2").user("<command-name>/clear</command-name>").save()
    home.write(".claude/projects/shop/empty.jsonl", "")
    got = Reading().again()
    assert (got.drift, got.malformed) == (set(), 0)


def test_a_number_of_thousands_of_digits_is_no_bug(home):
    path = two_turns(home, "claude").path
    path.write_bytes(b'{"torn": ' + b"9" * 5000 + b"\n" + path.read_bytes())
    got = read()
    assert (got.prompts(), got.malformed) == (["One é", "Two"], 1)


def test_a_database_with_a_damaged_schema_is_named_and_costs_no_other_runtime(home):
    two_turns(home, "claude")
    path = home.write(".hermes/state.db", "")
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE sessions (id)")
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE", b"CREATE \xc1ABLE"))
    [problem] = run_round().problems
    assert problem.startswith(f"cannot read {path}: its schema is damaged")
    assert home.query("SELECT prompts FROM sessions") == [{"prompts": 2}]

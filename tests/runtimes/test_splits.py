"""However a file is split between runs, it gives the same rows."""

import json
from itertools import accumulate
from pathlib import Path

import pytest

from tests.runtimes.reading import (
    FIXTURES,
    FORMATS,
    Reading,
    busy,
    lay_live,
    lay_recording,
    new_session,
    read,
    sources,
    sql,
    sync,
)


def cuts_of(content):
    """Each line's middle, its end, and the byte before its newline."""
    lines = content.splitlines(keepends=True)
    ends = accumulate(map(len, lines))
    cuts = [
        end - back for line, end in zip(lines, ends, strict=True) for back in (len(line) // 2, 1, 0)
    ]
    # A Claude fork's copy cannot be told from its own history until all of it is there.
    return [cut for cut in cuts if cut > content.find(b"\n", content.rfind(b"requestSessionId"))]


def assert_same_when_split(source, cuts=None):
    path = Path(source.path)
    content = path.read_bytes()
    whole, pieces = Reading().again(source), Reading()
    path.write_bytes(b"")
    with path.open("ab", buffering=0) as file:
        for cut in cuts or cuts_of(content):
            file.write(content[file.tell() : cut])
            pieces.again(source)
    assert whole.events
    assert pieces.events == whole.events
    assert pieces.sessions == whole.sessions
    assert (pieces.malformed, pieces.drift) == (whole.malformed, whole.drift)


def test_recorded_files_give_the_same_rows_when_cut_in_and_after_every_line(home):
    lay_recording(home)
    for fixture in (FIXTURES / "live").glob("*.jsonl"):
        lay_live(home, fixture.stem)
    for source in sources():
        if not source.path.endswith(".zst"):
            assert_same_when_split(source)


@pytest.mark.parametrize("kind", FORMATS)
def test_forks_subagents_and_rewinds_give_the_same_rows_when_cut(home, kind):
    parent = busy(new_session(home, kind)).save()
    if kind != "bare":
        busy(parent.fork("s2")).save()
        busy(parent.subagent("s3", "Count")).save()
        busy(parent.rewind()).save()
    for source in sources():
        assert_same_when_split(source)


def test_a_line_cut_after_an_object_inside_it_waits_for_its_end(home):
    blocks = [{"type": "input_text", "text": text} for text in ("One", "Two")]
    session = new_session(home, "bare").response("message", role="user", content=blocks).save()
    (source,) = sources()
    assert_same_when_split(source, range(1, session.path.stat().st_size + 1))


def test_two_open_calls_that_come_to_share_a_line_both_get_their_results(home):
    session = new_session(home, "claude").prompt("Go").command("one").command("two")
    prompt, first, first_result, second, second_result = session.lines()
    session.path.parent.mkdir(parents=True)
    got, content = Reading(), b""
    for piece in (prompt + first.strip(), second, first_result + second_result):
        session.path.write_bytes(content := content + piece)
        got.again()
    assert got.of("command.executed", "command") == ["one", "two"]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_state_never_holds_transcript_text(home, kind):
    session = busy(new_session(home, kind))
    session.path.parent.mkdir(parents=True)
    got = Reading()
    for count in range(len(session.records)):
        session.path.write_bytes(b"".join(session.lines()[: count + 1]))
        ((state, _),) = got.again().states.values()
        assert json.loads(bytes(state))["offset"]
        assert b"wombat" not in bytes(state).lower()


def test_only_what_is_new_is_read(home):
    session = new_session(home, "paginated").prompt("One").reply().save()
    got = read()
    got.events.clear()
    session.prompt("Two").save()
    assert got.again().of("", "action", "prompt_text") == [("prompt.submitted", "Two")]


@pytest.mark.parametrize("replacement", ["Uno", "1", "Much longer than before"])
def test_a_file_that_was_rewritten_is_read_from_its_start(home, replacement):
    session = new_session(home, "claude").prompt("One").reply().save()
    got = read()
    session.path.write_text(session.path.read_text().replace("One", replacement))
    assert got.again().prompts() == [replacement]


def test_the_store_holds_the_same_rows_after_many_syncs_as_after_one(home, monkeypatch):
    files = {}
    for kind in FORMATS:
        session = busy(new_session(home, kind, kind))
        for part in (session, busy(session.rewind())) if kind != "bare" else (session,):
            files[part.path] = part.save().path.read_bytes()
    for third in (1, 2, 3):
        for path, content in files.items():
            path.write_bytes(content[: len(content) * third // 3])
        sync()
    tables = ("SELECT * EXCLUDE (revision) FROM events ORDER BY ALL", "FROM sessions ORDER BY ALL")
    in_pieces = list(map(sql, tables))
    monkeypatch.setenv("BEACON_HOME", str(home.path / "other"))
    sync()
    assert list(map(sql, tables)) == in_pieces

"""Every runtime's files, after an editor or a copy from Windows has saved them another way."""

import pytest

from beacon.runtimes.base.files import failure_message
from beacon.runtimes.base.reader import NotUtf8, Progress
from beacon.runtimes.registry import RUNTIMES, reader_of
from tests.runtimes.reading import Reading, new_session
from tests.support.recordings import lay_recordings

WAYS = {
    "mark, CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "blank lines, no last newline": lambda text: (
        f"\n{text}".replace("\n", "\n\n").rstrip().encode()
    ),
}


def read(reading):
    for runtime in RUNTIMES:
        problems = []
        if found := list(reader_of(runtime).discover(runtime.harness, runtime.root(), problems)):
            reading.again(*found)
        assert problems == []
    return reading


def told(reading):
    """Without what follows from a file's offsets and, where records have no time, its date."""
    events = sorted(reading.events.values(), key=lambda e: (e.session_id, e.position, e.event_id))
    said = [
        (e.event_id, e.directory, e.prompt_text, e.message_text, e.command, e.output_tokens)
        for e in events
    ]
    return said, {key: (s.title, s.directory) for key, s in reading.sessions.items()}


@pytest.mark.parametrize("save", WAYS.values(), ids=WAYS)
def test_a_history_that_was_saved_another_way_reads_the_same_at_once_and_in_steps(home, save):
    lay_recordings(home)
    for database in list(home.path.rglob("*.db")):
        database.unlink()
    plain = read(Reading())
    files = (path for path in home.path.rglob("*") if path.is_file())
    saved = {p: save(p.read_text()) for p in files if p.suffix != ".zst"}
    for path, content in saved.items():
        # The first reading finds each log cut off in the middle of a line.
        is_log = path.suffix == ".jsonl" and "index" not in path.name
        path.write_bytes(content[: len(content) * 4 // 5 | 1] if is_log else content)
    in_steps = read(Reading())
    for path, content in saved.items():
        path.write_bytes(content)
    at_once = read(Reading())
    assert len(plain.events) > 500
    assert (at_once.malformed, at_once.drift) == (plain.malformed, plain.drift)
    assert told(at_once) == told(plain)
    assert told(read(in_steps)) == told(plain)


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["no mark", "mark"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_runtime_refuses_a_file_that_is_not_utf8(home, encoding, mark):
    lay_recordings(home)
    for database in list(home.path.rglob("*.db")):
        database.unlink()
    for path in [*home.path.rglob("*.json"), *home.path.rglob("*.jsonl")]:
        path.write_bytes((mark + path.read_text()).encode(encoding))
    refused = 0
    for runtime in RUNTIMES:
        reader = reader_of(runtime)
        for source in reader.discover(runtime.harness, runtime.root(), []):
            if source.path.endswith((".json", ".jsonl")):
                with pytest.raises(NotUtf8):
                    list(reader.read(source, Progress()))
                refused += 1
    assert refused > 10


def test_a_side_file_that_is_not_utf8_is_the_one_that_is_named(home):
    home.write(".cline/data/sessions/s/s.messages.json", '{"messages": []}')
    manifest = home.write(".cline/data/sessions/s/s.json", "{}".encode("utf-16"))
    cline = next(runtime for runtime in RUNTIMES if runtime.name == "cline")
    [source] = reader_of(cline).discover(cline.harness, cline.root(), [])
    with pytest.raises(NotUtf8) as caught:
        list(reader_of(cline).read(source, Progress()))
    assert failure_message(source.path, caught.value).startswith(
        f"cannot read {manifest}: it is not UTF-8"
    )


def test_a_transcript_that_is_not_utf8_fails_alone_and_keeps_its_cursor(home):
    session = new_session(home, "claude").prompt("One").save()
    home.run("sync")
    text = session.prompt("Two").save().path.read_text()
    session.path.write_text(text, "utf-16")
    new_session(home, "claude", "s2").prompt("Other").save()
    failed = home.run("sync", code=1)
    assert f"cannot read {session.path}: it is not UTF-8" in failed.stderr
    assert "iconv" in failed.stderr
    prompts = "SELECT prompt_text FROM events WHERE prompt_text IS NOT NULL ORDER BY 1"
    assert [row["prompt_text"] for row in home.query(prompts)] == ["One", "Other"]
    session.path.write_text(text, "utf-8")
    done = home.json("sync")
    assert (done["events_emitted"], done["malformed_lines"]) == (1, 0)


def test_a_log_to_import_that_is_not_utf8_is_named(home):
    path = home.write("runtime.jsonl", "{}\n".encode("utf-16"))
    failed = home.run("endpoint", "import", str(path), code=1)
    assert str(path) in failed.stderr
    assert "it is not UTF-8" in failed.stderr


@pytest.mark.parametrize("zeros", [1, 2, 3, 4096])
def test_zeros_at_the_start_are_not_taken_for_another_encoding(home, zeros):
    path = new_session(home, "claude").prompt("One").save().path
    path.write_bytes(bytes(zeros) + path.read_bytes())
    assert read(Reading()).prompts() == ["One"]

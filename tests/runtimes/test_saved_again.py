"""Every runtime's files, after an editor or a copy from Windows has saved them another way."""

import codecs

import pytest

from beacon.runtimes.registry import RUNTIMES, reader_of
from tests.runtimes.reading import Reading
from tests.support.recordings import lay_recordings

WAYS = {
    "mark, CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 LE": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-16, no mark": lambda text: text.encode("utf-16-le"),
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
        # An odd length ends inside a character of UTF-16.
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

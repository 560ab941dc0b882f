"""Cut at any bytes, and synced after each, a transcript gives the rows of the whole."""

import shutil
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beacon.runtimes.names import runtime_named
from beacon.runtimes.registry import reader_of
from tests.runtimes.reading import FORMATS, Reading, new_session, sources, sql, sync
from tests.support.properties import seeded, texts_of
from tests.support.recordings import lay_recordings
from tests.support.transcript import marker

TABLES = ("SELECT * EXCLUDE (revision) FROM events ORDER BY ALL", "FROM sessions ORDER BY ALL")
DEEDS = {
    "prompt": lambda session, text: session.prompt(text),
    "queued": lambda session, text: session.queued(text),
    "think": lambda session, text: session.think(text),
    "reply": lambda session, text: session.reply(text),
    "command": lambda session, text: session.command(text, text, exit_code=len(text) % 2),
    "write": lambda session, text: session.write("a", text),
    "todos": lambda session, text: session.todos((text, "pending")),
    "compact": lambda session, text: session.compact(text),
}
WORDS = ("é", "😀", "}", '"}', "\n", "\u2028", "go ", marker("pi", "old"))
words = texts_of(*WORDS, most=4)
stories = st.lists(st.tuples(st.sampled_from(list(DEEDS)), words), min_size=3, max_size=10)


def told(home, kind, story):
    session = new_session(home, kind, kind).prompt("Begin")
    for deed, text in story:
        DEEDS[deed](session, text)
    session.path.unlink(missing_ok=True)
    return session.save().path


def starts_of(path, random):
    """Ever longer. Two end near a closing brace, where a part of a line can look whole."""
    content = path.read_bytes()
    anywhere = random.sample(range(len(content)), 4)
    near = [content.find(b"}", at) + random.randrange(3) for at in anywhere[:2]]
    return [*(content[:cut] for cut in sorted([*anywhere[2:], *near])), content]


def assert_same_in_pieces(source, random):
    whole, pieces, path = Reading().again(source), Reading(), Path(source.path)
    for start in starts_of(path, random):
        path.write_bytes(start)
        pieces.again(source)
    assert whole.events
    assert (pieces.events, pieces.sessions) == (whole.events, whole.sessions)
    assert not pieces.partial


@seeded(50)
@given(st.sampled_from(FORMATS), stories, st.randoms(use_true_random=True))
def test_any_session_split_anywhere_gives_the_same_rows(home, kind, story, random):
    path = told(home, kind, story)
    (source,) = (source for source in sources() if source.path == str(path))
    assert_same_in_pieces(source, random)


@pytest.mark.parametrize("name", ["cline", "copilot", "cursor", "gemini", "pi", "qwen"])
def test_a_recording_split_anywhere_gives_the_same_rows(home, name):
    lay_recordings(home)
    runtime = runtime_named(name)
    found = list(reader_of(runtime).discover(runtime.harness, runtime.root(), []))
    check = given(st.sampled_from(found), st.randoms(use_true_random=True))(assert_same_in_pieces)
    seeded(10)(check)()


def test_the_store_is_the_same_wherever_its_sources_were_split(home):
    random = Random(1)
    story = [(deed, "".join(random.sample(WORDS, 4))) for deed in random.choices(list(DEEDS), k=40)]
    paths = [told(home, kind, story) for kind in FORMATS]
    for starts in zip(*(starts_of(path, random) for path in paths), strict=True):
        for path, start in zip(paths, starts, strict=True):
            path.write_bytes(start)
        sync()
    in_pieces = list(map(sql, TABLES))
    shutil.rmtree(home.beacon_folder)
    sync()
    assert in_pieces[0]
    assert list(map(sql, TABLES)) == in_pieces

"""The words and the time of Cursor's user turns."""

import pytest

from beacon.core.model.times import iso
from beacon.runtimes.cursor import reader as cursor
from beacon.runtimes.registry import BY_HARNESS
from tests.runtimes.logs import append, read, read_line_by_line
from tests.runtimes.test_cursor import says


@pytest.fixture
def path(home):
    return home.path / ".cursor/projects/shop/agent-transcripts/s1/s1.jsonl"


def dated(time):
    return says("user", f"<timestamp>{time}</timestamp>\n<user_query>Dig</user_query>")


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        ("Tuesday, Jul 21, 2026, 1:11 PM (UTC+3)", "2026-07-21T10:11:00Z"),
        ("Tuesday, Jul 21, 2026, 12:05 AM (UTC+5:30)", "2026-07-20T18:35:00Z"),
        ("Tuesday, July 21, 2026, 12:05\u202fPM (UTC-3:30)", "2026-07-21T15:35:00Z"),
        ("Tuesday, Jul 21, 2026, 1:11 PM (UTC)", "2026-07-21T13:11:00Z"),
    ],
)
def test_a_timestamp_dates_its_turn_and_the_session(path, time, expected):
    append(path, dated(time), says("assistant", "Done"))
    assert set(map(iso, read("cursor").of("", "timestamp"))) == {expected}
    (source,) = cursor.discover("cursor", BY_HARNESS["cursor"].root(), [])
    assert iso(cursor.last_activity(source)) == expected


def test_turns_without_a_usable_time_keep_their_order(path):
    append(
        path,
        says("user", "First"),
        dated("Monday, Jul 21, 2025, 1:11 PM (UTC)"),
        dated("Monday, Jul 32, 2025, 1:11 PM (UTC)"),
    )
    got = read_line_by_line("cursor", path)
    assert list(map(iso, got.of("prompt", "timestamp"))) == ["2025-07-21T13:11:00Z"] * 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "<rules>Be brief</rules><user_query>/tmp is full</user_query>",
            [("typed", "/tmp is full")],
        ),
        (
            "<cursor_commands>Tidy well</cursor_commands><user_query>/tidy it</user_query>",
            [("command", "/tidy it")],
        ),
        ("/tidy it\n\n--- Cursor Command: tidy.md ---\nTidy well", [("command", "/tidy it")]),
        ("<user_query>Briefly inform the user about the task result.</user_query>", []),
        ("<system_notification>A task ended.</system_notification>", []),
    ],
)
def test_only_what_a_person_said_is_a_prompt(path, text, expected):
    append(path, says("user", text))
    assert read("cursor").of("prompt", "prompt_kind", "prompt_text") == expected

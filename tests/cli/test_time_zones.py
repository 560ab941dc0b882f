"""`beacon usage` by several groupings and periods, and the zone of every command's times."""

import csv

import pytest

from tests.support.claude import ClaudeSession
from tests.support.store import rows, sync


@pytest.fixture(autouse=True)
def calls(home):
    """Paris leaves summer time on Sunday 25 October 2026, so that day has 25 hours there."""
    times = ("2026-10-24T22:30Z", "2026-10-25T22:30Z", "2026-10-25T23:30Z", "2026-10-31T23:30Z")
    for number, start in enumerate(times):
        session = ClaudeSession(home, f"s{number}", start=start, branch=f"=b{number % 2}")
        session.prompt("Go.").reply(output=10**number).save()
    sync()


def outputs(home, *arguments, **options):
    found = home.json("usage", *arguments, **options)
    return [
        (*list(row.values())[: list(row).index("sessions")], row["output_tokens"]) for row in found
    ]


@pytest.mark.parametrize(
    ("by", "zone", "expected"),
    [
        ("day", "UTC", [("2026-10-24", 1), ("2026-10-25", 110), ("2026-10-31", 1000)]),
        ("day", "europe/paris", [("2026-10-25", 11), ("2026-10-26", 100), ("2026-11-01", 1000)]),
        ("week", "UTC", [("2026-10-19", 111), ("2026-10-26", 1000)]),
        ("week", "Europe/Paris", [("2026-10-19", 11), ("2026-10-26", 1100)]),
        ("month", "UTC", [("2026-10", 1111)]),
        ("month", "Asia/Kathmandu", [("2026-10", 111), ("2026-11", 1000)]),
    ],
)
def test_periods_follow_the_zone(home, by, zone, expected):
    assert outputs(home, "--by", by, "--timezone", zone) == expected


def test_dates_are_read_in_the_zone_which_the_config_or_the_machine_can_give(home):
    sunday = ("--by", "harness", "--since", "2026-10-25", "--until", "2026-10-25")
    in_utc, in_paris = [("claude_code", 110)], [("claude_code", 11)]
    on_paris_time = {"env": {"TZ": "Europe/Paris"}}
    assert outputs(home, *sunday, **on_paris_time) == in_utc
    assert outputs(home, *sunday, "--timezone", "local", **on_paris_time) == in_paris
    home.configure('[display]\ntimezone = "Europe/Paris"')
    assert outputs(home, *sunday) == in_paris
    assert outputs(home, *sunday, "--timezone", "UTC") == in_utc
    assert outputs(home, "--by", "month", "--until", "2026-10") == [("2026-10", 111)]


def test_times_are_shown_in_the_zone_and_json_stays_in_utc(home):
    in_utc = home.json("sessions")
    home.configure('[display]\ntimezone = "Europe/Paris"')
    assert "2026-10-25 00:30" in home.run("sessions").stdout
    assert "2026-10-25 00:30 to 00:30 Europe/Paris" in home.run("show", "s0").stdout
    assert "2026-10-25 00:30" in home.run("handoff", "lineage", "s0").stdout
    assert "LAST SYNC (Europe/Paris)" in home.run("status").stdout
    assert home.json("sessions") == in_utc


def test_several_groupings_give_a_row_for_each_combination(home):
    ((host, user),) = rows("SELECT DISTINCT host, user FROM sessions")
    expected = [("2026-10", "=b1", host, user, 1010), ("2026-10", "=b0", host, user, 101)]
    assert outputs(home, "--by", "month,branch", "--by", "host, USER") == expected
    lines = home.run("usage", "--by", "branch", "--format", "csv").stdout.splitlines()
    assert [(row["branch"], row["output_tokens"]) for row in csv.DictReader(lines)] == [
        ("'=b1", "1010"),
        ("'=b0", "101"),
    ]


def test_a_wrong_zone_is_named_and_stops_no_sync(home):
    assert 'mean "Europe/Paris"' in home.run("usage", "--timezone", "Paris", code=1).stderr
    path = home.configure('[display]\ntimezone = "../Mars"')
    assert f'{path}: display.timezone: "../Mars" is not a' in home.run("usage", code=1).stderr
    home.run("sync")

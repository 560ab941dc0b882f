"""A backlog drains in the background, the most severe first, for a user who has only a cron."""

import shutil
import time
from email.utils import formatdate

import pytest

from tests.forward.backlog import (
    commands,
    install_levels,
    leave_as_the_release_did,
    ran,
    senders,
    sync,
)
from tests.support.traces import files_holding
from tests.support.waiting import eventually


@pytest.fixture(autouse=True)
def levels(home):
    install_levels(home)


def lows(count):
    return [f"low {number}" for number in range(count)]


@pytest.fixture
def draining(home, webhooks):
    """A webhook to which a background sender has about a minute of low alerts left to send."""
    hook = webhooks(delay=0.2)
    home.configure(hook.sink())
    ran(home, "noisy", *lows(300))
    assert sync(home) == ""
    sent = len(hook.alerts)
    eventually(lambda: len(hook.alerts) > sent)
    return hook


def test_one_sync_is_enough_for_a_whole_backlog(home, draining):
    draining.delay = 0
    eventually(lambda: not senders(home), 60)
    assert commands(draining) == lows(300)
    assert home.json("status")["waiting_alerts"] == 0


def test_a_critical_alert_overtakes_ten_thousand_that_the_release_left(home, webhooks):
    hook = webhooks(delay=0.2)
    ran(home, "earlier", "low 0", "high 0")
    sync(home)
    high, low = sorted(home.json("alerts"), key=lambda alert: alert["severity"])
    copies = (low | {"alert_id": f"{number:036}"} for number in range(10_000))
    leave_as_the_release_did(home, hook.url, [*copies, high])
    home.configure(hook.sink())
    assert home.json("status")["waiting_alerts"] == 10_001
    ran(home, "first", "critical 1")
    assert sync(home) == ""
    assert commands(hook)[:2] == ["critical 1", "high 0"]
    ran(home, "second", "critical 2", "critical 3")
    assert sync(home) == ""
    assert {"critical 2", "critical 3"} < set(commands(hook))
    assert home.json("status")["waiting_alerts"] > 9000
    ids = [alert["alert_id"] for alert in hook.alerts]
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize(
    "change",
    [
        ("rules", "disable", "run-low"),
        ("alerts", "dismiss", "--rule", "run-low"),
        ("forget", "noisy", "--yes"),
    ],
)
def test_a_running_sender_sends_nothing_that_was_withdrawn(home, draining, change):
    home.run(*change)
    asked = len(draining.requests)
    eventually(lambda: not senders(home))
    home.run("rules", "enable", "run-low")
    assert sync(home) == ""
    assert len(draining.requests) <= asked + 1
    assert not list(home.beacon_folder.glob("outbox/*/*.json"))
    assert change[0] != "forget" or not files_holding(home.beacon_folder, "low 299")


def test_a_sender_stops_when_its_sink_is_edited_and_the_next_sync_goes_on(home, draining, hook):
    home.configure(hook.sink())
    eventually(lambda: not senders(home))
    assert sync(home) == ""
    eventually(lambda: not senders(home), 60)
    assert commands(draining) + commands(hook) == lows(300)


def test_a_sender_ends_when_beacons_folder_is_deleted_and_does_not_make_it_again(home, draining):
    home.beacon_folder.rename(home.path / "deleted")
    shutil.rmtree(home.path / "deleted")
    eventually(lambda: not senders(home))
    assert not home.beacon_folder.exists()


def test_a_killed_sender_loses_nothing(home, draining):
    [sender] = senders(home)
    sender.kill()
    eventually(lambda: not senders(home))
    draining.delay = 0
    sync(home)
    eventually(lambda: not senders(home), 60)
    assert list(dict.fromkeys(commands(draining))) == lows(300)


@pytest.mark.parametrize("by_the_release", [False, True])
def test_what_waits_is_withdrawn_by_dismissing_or_disabling(home, hook, by_the_release):
    hook.down()
    home.configure("" if by_the_release else hook.sink())
    ran(home, "x1", "low 1", "high dismissed", "high acknowledged")
    sync(home)
    alerts = home.json("alerts")
    if by_the_release:
        leave_as_the_release_did(home, hook.url, alerts)
        home.configure(hook.sink())
    ids = {alert["events"][0]["command"]["command"]: alert["alert_id"] for alert in alerts}
    home.run("alerts", "dismiss", ids["high dismissed"])
    home.run("alerts", "ack", ids["high acknowledged"])
    home.run("rules", "disable", "run-low")
    home.run("rules", "enable", "run-low")
    assert home.json("status")["waiting_alerts"] == 1
    hook.up()
    assert sync(home) == ""
    home.run("alerts", "reopen", ids["high dismissed"])
    sync(home)
    assert commands(hook) == ["high acknowledged"]


def test_a_rebuilt_store_sends_what_waited_and_nothing_twice(home, hook):
    home.configure(hook.sink())
    ran(home, "x1", "high sent")
    sync(home)
    hook.down()
    ran(home, "x2", "high waiting")
    sync(home)
    home.store.unlink()
    hook.up()
    ran(home, "x3", "high new")
    sync(home)
    assert sorted(commands(hook)) == ["high new", "high sent", "high waiting"]


@pytest.mark.parametrize(("status", "form"), [(429, "seconds"), (503, "date"), (500, "seconds")])
def test_a_pause_that_a_webhook_asks_for_binds_later_syncs(home, webhooks, status, form):
    hook, other = webhooks(status=status), webhooks()
    pause = "600" if form == "seconds" else formatdate(time.time() + 600, usegmt=True)
    hook.headers = {"Retry-After": pause}
    home.configure(hook.sink())
    for number in range(3):
        ran(home, f"x{number}", "critical")
        assert "asked for a pause until" in sync(home)
    assert (len(hook.requests), senders(home)) == (1, [])
    home.configure(other.sink())
    assert (sync(home), len(other.alerts)) == ("", 3)


def test_a_short_pause_is_waited_out_in_the_background(home, hook):
    times = []
    hook.headers = {"Retry-After": "1"}
    hook.status = lambda _: times.append(time.time()) or (429 if len(times) % 3 == 2 else 200)
    home.configure(hook.sink())
    ran(home, "x1", *lows(4))
    assert "3 alerts wait to be sent in the background" in sync(home)
    eventually(lambda: len(hook.alerts) == 4)
    assert commands(hook) == lows(4)
    assert min(times[2] - times[1], times[5] - times[4]) >= 1


@pytest.mark.parametrize("header", ["soon", "-5", "9" * 5000, "Thu, 99 Dec 99999 00:00:00 GMT"])
def test_a_retry_after_that_makes_no_sense_is_ignored(home, hook, header):
    hook.status, hook.headers = 429, {"Retry-After": header}
    home.configure(hook.sink())
    ran(home, "x1", "high")
    assert "HTTP 429. 1 alert waits" in sync(home)

import subprocess
import sys
import time

import pytest

from beacon.core.config.destinations import CommandSink, FileSink, WebhookSink
from beacon.core.errors import BeaconError
from beacon.forward.sinks import delivery
from beacon.forward.sinks.outbox import enqueue
from tests.forward.findings import deliver, deliver_afresh, finding, ids, waiting


def sink(hook, **settings):
    return WebhookSink(url=hook.url, **settings)


def test_alerts_arrive_once_and_oldest_first_however_often_they_were_queued(hook):
    sinks = [sink(hook), sink(hook)]
    enqueue([finding(10), finding(9)], sinks)
    enqueue([finding(10), finding(2), finding(11, alert_id="a9")], sinks)
    assert waiting(sinks) == 3
    assert deliver(sinks) == deliver(sinks) == []
    assert ids(hook.alerts) == ["a2", "a9", "a10"]
    assert waiting(sinks) == 0


def test_each_sink_gets_what_reaches_its_severity_the_most_severe_first(webhooks):
    every, grave = webhooks(), webhooks()
    sinks = [sink(every), sink(grave, min_severity="high")]
    enqueue([finding(1, severity="medium"), finding(2), finding(3, severity="critical")], sinks)
    deliver(sinks)
    assert (ids(every.alerts), ids(grave.alerts)) == (["a3", "a2", "a1"], ["a3", "a2"])


def test_only_the_owner_can_read_the_outbox_and_it_holds_no_setting(home, hook):
    enqueue([finding()], [sink(hook, headers={"Authorization": "s3cret"})])
    paths = list(home.beacon_folder.rglob("*"))
    assert {path.stat().st_mode & 0o777 for path in paths} == {0o700, 0o600}
    kept = "".join(path.name + (path.read_text() if path.is_file() else "") for path in paths)
    assert "s3cret" not in kept
    assert "/hook" not in kept


def test_a_sink_that_is_added_gets_no_history(webhooks):
    old, new = webhooks(), webhooks()
    enqueue([finding()], [sink(old)])
    deliver([sink(new), sink(old)])
    assert (ids(old.alerts), new.alerts) == (["a1"], [])


def test_reordering_and_editing_sinks_misroutes_nothing(webhooks):
    one, two = webhooks(), webhooks()
    enqueue([finding(1, severity="low"), finding(2)], [sink(one), sink(two, min_severity="high")])
    deliver([sink(two), sink(one, min_severity="high", headers={"X-Key": "new"})])
    assert (ids(one.alerts), ids(two.alerts)) == (["a2", "a1"], ["a2"])


def test_sinks_that_differ_only_in_headers_each_get_the_alert(hook):
    sinks = [sink(hook, headers={"X-Team": team}) for team in "ab"]
    enqueue([finding()], sinks)
    deliver(sinks[::-1])
    assert sorted(request.headers["X-Team"] for request in hook.requests) == ["a", "b"]


@pytest.mark.parametrize("corrected", [1, 2])
def test_correcting_urls_during_an_outage_loses_nothing(webhooks, corrected):
    wrong, steady = webhooks(status=404), webhooks()
    sinks = [sink(steady), *(WebhookSink(url=f"{wrong.url}{n}") for n in range(corrected))]
    enqueue([finding()], sinks)
    assert len(deliver(sinks)) == corrected
    right = [webhooks() for _ in range(corrected)]
    sinks = [*map(sink, right), sink(steady)]
    assert waiting(sinks) == corrected
    assert deliver(sinks) == []
    assert [ids(hook.alerts) for hook in (steady, *right)] == [["a1"]] * (corrected + 1)


def test_a_removed_sinks_alerts_go_to_nobody_else_and_are_kept(home, webhooks):
    gone, other = webhooks(), webhooks()
    rest = [sink(other, min_severity="critical")]
    enqueue([finding()], [sink(gone), *rest])
    rest.append(FileSink(path="~/alerts.jsonl"))
    [warning] = deliver(rest)
    assert "no longer configured" in warning
    assert not other.alerts
    assert not (home.path / "alerts.jsonl").exists()
    deliver([*rest, sink(gone)])
    assert ids(gone.alerts) == ["a1"]


@pytest.mark.parametrize("refused", [1, 25])
def test_alerts_that_are_refused_do_not_block_the_rest(hook, refused):
    hook.status = lambda alert: 200 if alert["alert_id"] == "a99" else 400
    enqueue([*map(finding, range(refused)), finding(99)], [sink(hook)])
    for _ in range(2):
        [warning] = deliver_afresh([sink(hook)])
    assert "HTTP 400" in warning
    assert ids(hook.alerts) == ["a99"]
    assert waiting([sink(hook)]) == refused


def test_an_alert_that_hangs_its_sink_does_not_block_the_rest(home, impatient):
    script = 'read -r alert; case "$alert" in *poison*) sleep 9;; esac; echo "$alert" >> ~/got'
    sinks = [CommandSink(argv=("sh", "-c", script))]
    enqueue([finding(1, "poison"), finding(2)], sinks)
    deliver_afresh(sinks)
    deliver_afresh(sinks)
    assert '"a2"' in (home.path / "got").read_text()
    assert waiting(sinks) == 1


@pytest.mark.parametrize("content", ["", '{"version": 2, "alert": {}}'])
def test_an_unreadable_entry_is_named_kept_and_passed_over(home, hook, content):
    enqueue([finding(1), finding(2)], [sink(hook)])
    [entry] = home.beacon_folder.glob("outbox/*/*_a1_*.json")
    entry.write_text(content)
    assert str(entry) in deliver([sink(hook)])[0]
    assert entry.exists()
    assert ids(hook.alerts) == ["a2"]


def test_severe_alerts_that_are_always_refused_block_no_milder_ones(hook):
    hook.status = lambda alert: 400 if alert["severity"] == "critical" else 200
    poisoned = [finding(number, severity="critical") for number in range(25)]
    enqueue([*poisoned, *(finding(n, severity="low") for n in range(50, 55))], [sink(hook)])
    for _ in range(2):
        deliver_afresh([sink(hook)])
    assert (len(hook.alerts), waiting([sink(hook)])) == (5, 25)


def test_a_critical_alert_that_was_refused_in_an_outage_keeps_its_place(hook):
    hook.status = 500
    lows = [finding(number, severity="low") for number in range(60)]
    enqueue([*lows, finding(99, severity="critical")], [sink(hook)])
    deliver_afresh([sink(hook)])
    assert len(hook.requests) == 20
    hook.status = 200
    deliver_afresh([sink(hook)])
    assert "a99" in ids(hook.alerts[:2])


def test_a_long_running_process_leaves_a_hanging_sink_alone_for_a_while(
    webhooks, impatient, monkeypatch
):
    stuck, well = webhooks(manner="hang"), webhooks()
    sinks = [sink(stuck), sink(well)]
    for number in (1, 2):
        enqueue([finding(number)], sinks)
        deliver(sinks)
    assert (len(stuck.requests), ids(well.alerts)) == (1, ["a1", "a2"])
    stuck.manner = "answer"
    clock = time.monotonic
    monkeypatch.setattr(delivery.time, "monotonic", lambda: clock() + 60)
    assert deliver(sinks) == []
    assert ids(stuck.alerts) == ["a1", "a2"]


def test_a_quick_refusal_is_not_repeated_at_once_and_delays_no_new_alert(hook):
    hook.status = lambda alert: 400 if alert["alert_id"] == "a1" else 200
    enqueue([finding(1)], [sink(hook)])
    deliver([sink(hook)])
    deliver([sink(hook)])
    assert len(hook.requests) == 1
    enqueue([finding(2)], [sink(hook)])
    deliver([sink(hook)])
    assert ids(hook.alerts) == ["a2"]


def test_an_outbox_that_cannot_be_written_is_an_error_so_that_no_alert_is_dropped(home, hook):
    home.write(".beacon/endpoint/outbox", "in the way")
    with pytest.raises(BeaconError, match=r"cannot write .*outbox"):
        enqueue([finding()], [sink(hook)])
    assert "outbox" in deliver([sink(hook)])[0]


def test_with_nothing_waiting_nothing_heavy_is_imported(home, hook):
    home.configure(hook.sink(filter='e.session.id != ""', group="5m"))
    home.run("sync")
    script = (
        "import sys; from beacon.service import run_round"
        "\nassert run_round().warnings == []; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"_duckdb", "ssl", "http.client", "subprocess"} & set(modules)

import json
import os
import sys
import threading
import time

import psutil
import pytest

from beacon.core.config.destinations import CommandSink, DesktopSink, FileSink, WebhookSink
from beacon.forward.sinks.delivery import send_samples
from beacon.forward.sinks.outbox import enqueue
from tests.forward.findings import deliver, finding, ids, waiting

LOUD = "<!channel> <@U1> @here #general <https://a.example|click> https://b.example & *b*"


def send(sink, *findings):
    enqueue(findings, [sink])
    return deliver([sink])


def test_a_webhook_gets_json_and_its_headers(hook):
    headers = {"Authorization": "Bearer t", "user-agent": "mine"}
    assert send(WebhookSink(url=f"{hook.url}?k=v", headers=headers), finding(1, "écho 💥")) == []
    [request] = hook.requests
    assert (request.method, request.path) == ("POST", "/hook?k=v")
    assert request.headers["Content-Type"] == "application/json"
    assert request.headers["Authorization"] == "Bearer t"
    assert request.headers.get_all("User-Agent") == ["mine"]
    assert request.body["events"] == [{"command": {"command": "écho 💥"}}]


@pytest.mark.parametrize("status", [301, 302, 307, 400, 401, 429, 500, 503])
def test_only_a_2xx_answer_is_acceptance(hook, status):
    hook.status = status
    sink = WebhookSink(url=hook.url)
    assert f"HTTP {status}" in send(sink, finding())[0]
    assert (len(hook.requests), waiting([sink])) == (1, 1)


def test_a_webhook_is_reached_through_the_proxy_of_the_environment(webhooks, monkeypatch):
    proxy, target = webhooks(), webhooks()
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
    send(WebhookSink(url=target.url), finding())
    assert [request.path for request in proxy.requests] == [target.url]


def test_no_fault_quotes_a_secret(webhooks):
    down, refusing, plain = webhooks(), webhooks(status=403), webhooks()
    down.down()
    sinks = [
        *(
            WebhookSink(url=f"{url}/s3cret?s3cret", headers={"X-Key": "s3cret"})
            for url in (down.url, refusing.url, plain.url.replace("http", "https"))
        ),
        CommandSink(argv=("no-such-s3cret", "s3cret")),
        CommandSink(argv=("sh", "-c", "echo s3cret; echo s3cret >&2; exit 3")),
    ]
    enqueue([finding()], sinks)
    warnings, samples = deliver(sinks), send_samples(sinks)
    assert len(warnings) == len([fault for _, fault in samples if fault]) == 5
    assert "Connection refused" in warnings[0]
    assert "code 3" in warnings[4]
    assert "s3cret" not in f"{warnings}{samples}"


def test_sinks_that_hang_share_one_deadline_and_leave_nothing_running(home, webhooks, impatient):
    hooks = [webhooks(manner="hang"), webhooks(manner="drip"), webhooks()]
    stubborn = "trap '' TERM; sleep 20 & echo $! > ~/child; wait"
    sinks = [CommandSink(argv=("sh", "-c", stubborn)), *(WebhookSink(url=h.url) for h in hooks)]
    enqueue([finding()], sinks)
    start = time.monotonic()
    warnings = deliver(sinks)
    assert time.monotonic() - start < 2
    assert ["did not answer in time" in warning for warning in warnings] == [True] * 3
    assert (ids(hooks[2].alerts), waiting(sinks)) == (["a1"], 3)
    time.sleep(0.1)
    assert not [thread for thread in threading.enumerate() if thread.name.endswith("(run)")]
    child = int((home.path / "child").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie"


def test_a_command_gets_json_on_stdin_and_no_shell(home):
    script = "import sys; open(sys.argv[1], 'w').write(sys.stdin.read())"
    target = home.path / "$HOME; x"
    assert send(CommandSink(argv=(sys.executable, "-c", script, str(target))), finding()) == []
    assert json.loads(target.read_text())["alert_id"] == "a1"


def test_a_command_may_ignore_its_input_and_leave_a_child_behind(impatient):
    sink = CommandSink(argv=("sh", "-c", "exec 3<&0; sleep 2 <&3 &"))
    assert send(sink, finding(1, "x" * 1_000_000)) == []


@pytest.mark.parametrize(
    ("path", "place"),
    [("~/new/a.jsonl", "new/a.jsonl"), ("a.jsonl", ".beacon/endpoint/a.jsonl")],
)
def test_a_file_gets_a_private_line_for_each_alert(home, path, place):
    assert send(FileSink(path=path), finding(1, "two\nlines"), finding(2)) == []
    file = home.path / place
    assert ids(map(json.loads, file.read_text().splitlines())) == ["a1", "a2"]
    assert file.stat().st_mode & 0o777 == 0o600


def test_half_a_line_in_the_file_does_not_spoil_the_next(home):
    file = home.write("a.jsonl", '{"alert_')
    send(FileSink(path=str(file)), finding())
    assert json.loads(file.read_text().splitlines()[1])["alert_id"] == "a1"


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_a_path_that_is_no_file_keeps_the_alert_waiting(home, make):
    make(home.path / "a")
    assert "not a regular file. 1 alert waits" in send(FileSink(path="~/a"), finding())[0]


def slack_texts(hook, alert):
    assert send(WebhookSink(url=hook.url, format="slack"), alert) == []
    [message] = hook.alerts
    assert {block["text"]["type"] for block in message["blocks"]} == {"plain_text"}
    assert message["mrkdwn"] is False
    return [message["text"], *(block["text"]["text"] for block in message["blocks"])]


def test_no_text_becomes_a_slack_mention_or_link(hook):
    fields = dict.fromkeys(("title", "reason", "rule_id", "harness", "session_id"), LOUD)
    fields |= dict.fromkeys(("user", "host", "project", "note"), LOUD)
    handoff = {"handoff": {"source_harness": LOUD, "source_session_id": LOUD}}
    events = [{"file": {"path": LOUD}}, {"prompt": {"text": LOUD}}, handoff]
    texts = slack_texts(hook, finding(events=events, **fields))
    assert "b.example" not in texts[0]
    assert sum("&lt;!channel&gt;" in text for text in texts) == 11
    for live in ("<", ">", "@here", "@U1", "#general", "://"):
        assert live not in "".join(texts)


def test_a_slack_message_keeps_within_slacks_limits(hook):
    long = "&" * 9000
    events = [{"command": {"command": long}}] * 80 + [{}]
    texts = slack_texts(hook, finding(title=long, reason="", session_id=long, events=events))
    assert len(texts) <= 50
    assert all(0 < len(text) <= 3000 for text in texts)


def notified(home, monkeypatch, program, alert):
    record = "import json, sys; json.dump(sys.argv[1:], open(sys.argv[0] + '.json', 'w'))"
    home.write(f"bin/{program}", f"#!{sys.executable}\n{record}\n").chmod(0o700)
    monkeypatch.setenv("PATH", str(home.path / "bin"))
    assert send(DesktopSink(), alert) == []
    return json.loads((home.path / f"bin/{program}.json").read_text())


def test_notify_send_gets_text_that_is_no_option_markup_or_escape(home, monkeypatch):
    argv = notified(home, monkeypatch, "notify-send", finding(1, "<b>\\074\0", harness="-u"))
    assert argv[-3:] == ["--", "Beacon high alert: A wipe", "-u: &lt;b&gt;\\\\074"]


def test_osascript_gets_text_as_arguments_and_not_as_script(home, monkeypatch):
    *script, title, body = notified(home, monkeypatch, "osascript", finding(1, '" & beep & "'))
    assert (title, body) == ("Beacon high alert: A wipe", 'codex_cli: " & beep & "')
    assert "beep" not in "".join(script)


def test_a_desktop_without_a_notifier_says_what_is_missing(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home.path))
    assert "is not on PATH. 1 alert waits" in send(DesktopSink(), finding())[0]

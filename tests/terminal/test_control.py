import signal
import time
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from beacon.core.remote.record import read_record
from beacon.terminal.keys import Keys
from tests.support.remote import behind_proxy
from tests.support.terminals import is_running, tab_on
from tests.support.waiting import eventually
from tests.terminal.test_attach import in_a_terminal, status_of

ONE, TWO = (f"?rows=20&cols=70&viewer={digit * 32}" for digit in "12")
PHONE = f"?rows=15&cols=40&viewer={'3' * 32}"
REPLIES = "\x1b[?1;2c\x1b[12;40R\x1b]11;rgb:0000/0000/0000\x1b\\\x1b[I\x1b[<0;10;10M"


def holder(kind, name=None, connected=True):
    return {"kind": kind, "name": name, "connected": connected}


@pytest.fixture
def handle(home, dashboard):
    return dashboard.json("/api/launch", {"to": "codex", "project": str(home.path)})["handle"]


@pytest.fixture
def remote(home, dashboard):
    with behind_proxy(home, dashboard) as running:
        yield running


class Window:
    """What the user's own terminal shows, as an emulator draws it."""

    def __init__(self, console):
        from pyghostty import Terminal

        self.console, self._emulator = console, Terminal(99, 33)
        console.logfile_read = self

    def write(self, text):
        self._emulator.feed(text)

    def flush(self):
        pass

    def text(self):
        return self._emulator.text()

    def until(self, condition):
        while not condition(self.text()):
            self.console.read_nonblocking(1 << 16, 20)
        return self.text()


@contextmanager
def attached(home, agents, dashboard):
    with in_a_terminal(home, agents, "beacon", "run", "codex") as console:
        window = Window(console)
        console.expect("ready> ")
        yield console, window, dashboard.terminals()[0]["handle"]


def test_a_tab_keeps_control_while_it_is_away_and_does_not_steal_it_back(dashboard, handle):
    with tab_on(dashboard, handle, TWO) as other:
        with tab_on(dashboard, handle, f"{ONE}&take=1") as tab:
            tab.hears("control", yours=True)
        other.hears("control", yours=False, holder=holder("browser", connected=False))
        other.types(REPLIES).hears("refused")
        with tab_on(dashboard, handle, ONE) as tab:
            tab.hears("control", yours=True)
            other.hears("control", key_takes=False)
            assert "1" * 32 not in str([other.notices, tab.notices, dashboard.terminals()])
        other.hears("control", key_takes=True)
        assert other.answer("echo typed") == "typed"
        with tab_on(dashboard, handle, ONE) as tab:
            tab.hears("control", yours=False).types("touch stolen\n").hears("refused")
            assert other.answer("ls stolen 2>/dev/null") == ""


def test_a_reload_has_control_even_before_its_old_connection_has_closed(dashboard, handle):
    with tab_on(dashboard, handle, ONE) as old:
        old.hears("control", yours=True)
        with tab_on(dashboard, handle, ONE) as new:
            new.hears("control", yours=True)
            old.hears("control", yours=False)
        old.hears("control", yours=True)


def test_a_script_that_is_the_only_viewer_has_control_after_a_tab_has_left(dashboard, handle):
    with tab_on(dashboard, handle, f"{ONE}&take=1") as tab:
        tab.hears("control", yours=True)
    eventually(lambda: not dashboard.terminals()[0]["viewers"])
    with tab_on(dashboard, handle) as script:
        assert script.answer("echo typed") == "typed"


def test_a_viewer_that_is_easy_to_guess_is_refused(dashboard, handle):
    with pytest.raises(InvalidStatus, match="400"), tab_on(dashboard, handle, "?viewer=1"):
        pass


def test_the_shells_notice_follows_control_and_leaves_no_trace(home, agents, dashboard):
    with attached(home, agents, dashboard) as (console, window, handle):
        with tab_on(dashboard, handle, f"{ONE}&take=1") as tab:
            tab.types("seq 1001 1100\n")
            shown = window.until(lambda text: "1100\nready>" in text and "has control" in text)
            assert shown.count("Beacon") == 1
            assert "the browser has control. Press" in shown.splitlines()[-1]
        window.until(lambda text: "the browser has control (not connected)" in text)
        console.send("stty size\r")
        shown = window.until(lambda text: "33 99" in text)
        assert "Beacon" not in shown
        assert "1099\n1100\nready> stty size\n33 99" in shown


def test_an_agent_that_ends_in_the_browser_leaves_its_last_screen_in_the_shell(
    home, agents, dashboard
):
    with (
        attached(home, agents, dashboard) as (console, window, handle),
        tab_on(dashboard, handle, f"{ONE}&take=1") as tab,
    ):
        tab.types("echo last-$((6*7)); exit 4\n")
        assert status_of(console) == 4
        assert "last-42" in window.text()
        assert "Beacon" not in window.text()


@pytest.mark.parametrize(
    ("query", "last_keys"),
    [(ONE, ""), (ONE, "\n"), ("?rows=20", "")],
    ids=["tab is away", "closing window sends a newline", "control has just returned"],
)
def test_closing_the_shell_spares_an_agent_that_the_browser_had(
    home, agents, dashboard, query, last_keys
):
    with attached(home, agents, dashboard) as (console, _, handle):
        with tab_on(dashboard, handle, f"{query}&take=1") as tab:
            pid = tab.answer("echo $$")
        eventually(lambda: dashboard.terminals()[0]["viewers"] == 1)
        console.send(last_keys)
        console.kill(signal.SIGHUP)
        assert status_of(console) == 1
    with tab_on(dashboard, handle, f"{query}&take=1") as tab:
        assert tab.answer("echo $$") == pid


def test_closing_the_shell_ends_the_agent_once_the_user_is_back_in_it(home, agents, dashboard):
    with attached(home, agents, dashboard) as (console, _, handle):
        with tab_on(dashboard, handle, f"{ONE}&take=1") as tab:
            pid = tab.answer("echo $$")
        console.sendline("sleep 2.5; echo back-$((6*7))")
        console.expect("back-42")
        console.kill(signal.SIGHUP)
        assert status_of(console) == 1
        assert not is_running(pid)


def test_a_device_that_may_only_watch_reaches_nothing(home, dashboard, handle, remote):
    with remote.pair().tab_on(handle, f"{PHONE}&take=1") as phone:
        phone.hears("control", yours=False, holder=None, rows=24)
        assert "--write" in phone.notices["control"]["cannot_take"]
        for attempt in ("touch reached\n", REPLIES, None):
            phone.hears("refused").notices.pop("refused")
            phone.types(attempt) if attempt else phone.orders("resize", rows=9).orders("take")
        assert "--write" in phone.hears("refused").notices["refused"]["reason"]
        with tab_on(dashboard, handle) as local:
            local.hears("control", yours=True).hears("replay", answer=True)
            assert local.answer("stty size") == "24 80"
        phone.sees("24 80").hears("control", yours=False, holder=None)
    assert not (home.path / "reached").exists()


def test_a_device_asks_for_control_and_a_local_key_takes_it_back(dashboard, handle, remote):
    device = remote.pair("--write", "--name", "Phone")
    with tab_on(dashboard, handle, ONE) as local:
        local.hears("control", yours=True)
        # Even the local tab's own secret gives a device nothing.
        with device.tab_on(handle, f"{ONE}&rows=15&cols=40") as phone:
            phone.hears("control", yours=False, rows=20).types("x").hears("refused").orders("take")
            local.hears("control", yours=False, holder=holder("device", "Phone"))
            local.types(REPLIES).hears("refused")
            assert phone.answer("stty size") == "15 40"
            local.types("\x03")
            phone.hears("control", yours=False, rows=20)
    eventually(lambda: len(read_record()) == 3)
    terminal = f"terminal {dashboard.terminals()[0]['id']}"
    assert [(each.action, each.detail) for each in read_record()[1:]] == [
        ("takeover", f"took {terminal} from the local browser"),
        ("takeover", f"lost {terminal} to the local browser"),
    ]


def test_without_takeovers_a_device_takes_only_what_nobody_has(dashboard, handle, remote):
    with remote.pair("--write").tab_on(handle, PHONE) as phone:
        with tab_on(dashboard, handle) as local:
            phone.hears("control", holder=holder("browser"), cannot_take=None)
            remote.configure(allow_remote_terminal_takeover=False)
            phone.until(lambda: phone.notices["control"]["cannot_take"]).orders("take")
            assert "takeover" in phone.hears("refused").notices["refused"]["reason"]
            assert local.answer("echo mine") == "mine"
        phone.hears("control", holder=None).orders("take").hears("control", yours=True)


@pytest.mark.parametrize(
    ("setting", "sent", "reason"),
    [("control_idle_timeout", REPLIES, "without a key"), ("control_time_limit", "#", "time limit")],
)
def test_a_devices_control_lapses_whatever_it_repeats(
    dashboard, handle, remote, setting, sent, reason
):
    device = remote.pair("--write")
    with tab_on(dashboard, handle, ONE) as loser, tab_on(dashboard, handle, TWO):
        loser.orders("take").hears("control", yours=True)
        with device.tab_on(handle, f"{PHONE}&take=1") as phone:
            phone.hears("control", yours=True)
        remote.configure(**{setting: "2s"})

        def reconnect():
            with device.tab_on(handle, PHONE) as phone:
                return phone.types(sent).hears("control").notices["control"]["lapsed"]

        loser.hears("control", yours=False)
        assert reason in eventually(reconnect)
        loser.hears("control", yours=True, rows=20)


def test_keys_keep_a_device_from_being_idle(handle, remote):
    remote.configure(control_idle_timeout="3s", control_time_limit="5s")
    with remote.pair("--write").tab_on(handle, f"{PHONE}&take=1") as phone:
        phone.hears("control", yours=True)
        while not phone.notices["control"]["lapsed"]:
            phone.notices.pop("control")
            time.sleep(0.2)
            phone.types("\x1b[A").orders("resize", rows=15)
            phone.until(lambda: "control" in phone.notices or "refused" in phone.notices)
            phone.hears("control")
        assert "time limit" in phone.notices["control"]["lapsed"]


@pytest.mark.parametrize("is_connected", [True, False])
def test_revoking_a_device_gives_the_shell_control_again(
    home, agents, dashboard, remote, is_connected
):
    device = remote.pair("--write", "--name", "<b>電話</b>")
    with attached(home, agents, dashboard) as (_, window, handle):
        with device.tab_on(handle, f"{PHONE}&take=1") as phone:
            window.until(lambda text: 'the device "<b>電話</b>" has control' in text)
            if not is_connected:
                phone.socket.close()
            home.json("remote", "revoke", device.id)
            with pytest.raises(ConnectionClosed):
                phone.sees("never")
        window.until(lambda text: "Beacon" not in text and "ready>" in text)


@pytest.mark.parametrize("key", [b"\x1b", b"\x03", b"\x7f", b"\x1b[A", b"\x1bOB", b"\x1b[27u"])
def test_any_key_is_told_from_a_reply(key):
    keys = Keys()
    assert keys.from_first_key(REPLIES.encode() + b"\x1b[?1u\x1b[97;1:3u", any_key=True) == b""
    assert keys.from_first_key(key, any_key=True) == key

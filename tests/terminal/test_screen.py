"""What a viewer's screen shows, judged by feeding its frames to an emulator."""

import json
import os
import shlex
from contextlib import closing

import pexpect
import pyghostty
import pytest

from tests.handoff.agents import program
from tests.support.terminals import tab_on
from tests.support.waiting import eventually

SPINNER = b"\r\x1b[2K\x1b[33m* Thinking\x1b[m"
QUERY = b"\x1b[c"


class Watcher:
    """A viewer that draws what it is sent, as the page does."""

    def __init__(self, tab):
        self.tab, self.output, self.replays = tab, b"", []
        self.screen = pyghostty.Terminal()
        no_limit = (pyghostty.lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_BYTES, pyghostty.ffi.NULL)
        pyghostty.lib.ghostty_terminal_set(self.screen._t[0], *no_limit)

    def until(self, text):
        while text not in self.screen.text():
            message = self.tab.socket.recv(15)
            if isinstance(message, bytes):
                self.output += message
                self.screen.feed(message)
            elif (notice := json.loads(message))["type"] == "control":
                self.screen.resize(notice["cols"], notice["rows"])
            elif notice["type"] == "replay":
                self.replays.append(notice["answer"])
                self.screen.feed(b"\x18\x1bc")
        return self


@pytest.fixture
def printing(home, agents, dashboard):
    """Start a program that prints each part, and then waits for a line. It ends after the last."""

    def start(*parts):
        script = "PATH=/usr/bin:/bin; stty -echo -onlcr"
        for number, part in enumerate(parts):
            (path := home.path / f"part{number}").write_bytes(part)
            script += f"; cat {shlex.quote(str(path))}; touch printed{number}; read line"
        program(agents / "codex", script)
        handle = dashboard.json("/api/launch", {"to": "codex", "project": str(home.path)})["handle"]
        eventually((home.path / "printed0").exists, 60)
        return handle

    return start


def looks(screen):
    cols, rows = screen.size
    styles = [screen.style(x, y) for y in range(rows) for x in range(cols)]
    lines = [line.rstrip() for line in screen.contents().splitlines()]
    return lines, screen.cursor, styles


def test_the_question_is_there_after_40_mb_of_spinner(dashboard, printing):
    handle = printing(b"May I delete it?\r\n" + SPINNER * 1_800_000 + b" still")
    with tab_on(dashboard, handle) as tab:
        late = Watcher(tab).until("still")
    assert late.screen.text().splitlines() == ["May I delete it?", "* Thinking still"]
    assert len(late.output) < 300_000


def test_a_new_width_rewraps_the_scrollback_which_is_bounded(dashboard, printing):
    lines = [f"line {number} " + "word " * 20 + "end" for number in range(20_000)]
    handle = printing("\r\n".join([*lines, "done"]).encode())
    with tab_on(dashboard, handle, "?rows=30&cols=50") as tab:
        kept = Watcher(tab).until("done").screen.contents().splitlines()
    assert 2000 < len(kept) < 10_000
    # Only the line that is partly in the scrollback may come in two pieces.
    assert len(set(kept[1:-1]) - set(lines)) <= 2
    assert kept[-2:] == [lines[-1], "done"]


def test_a_late_viewer_has_the_same_cells_and_modes(dashboard, printing):
    modes = (1, 1002, 1006, 2004, 1049)
    before = (
        "".join(f"history {number}\r\n" for number in range(40))
        + "\r\n\r\nprompt> "
        + "".join(f"\x1b[?{mode}h" for mode in modes)
        + "\x1b[?25l\x1b[>5u\x1b[H\x1b[41mred\x1b[5Cgap\x1b[m 日本語 ✅\r\n"
        + "\x1b]8;;https://example.com/\x07link\x1b]8;;\x07\x1b[3;6r\x1b[6;1H\x1b[1mdrawn"
    ).encode()
    steps = [before, b"\r\nscrolled", b"\x1b[r\x1b[?1049lback"]
    handle, expected = printing(*steps), pyghostty.Terminal()
    with tab_on(dashboard, handle) as first:
        Watcher(first).until("drawn")
        with tab_on(dashboard, handle) as tab:
            late = Watcher(tab).until("drawn")
            assert all(map(late.screen.mode, modes))
            assert not late.screen.mode(25)
            assert late.screen.get("kitty_keyboard_flags", "uint8_t") == 5
            assert b"\x1b]8;;https://example.com/" in late.output
            for step, word in zip(steps, ("drawn", "scrolled", "back"), strict=True):
                expected.feed(step)
                assert looks(late.until(word).screen) == looks(expected)
                first.types("\n")


@pytest.mark.parametrize(
    ("start", "rest", "shown"),
    [
        (b"\x1b[3", b"Cx", "   x"),
        ("日".encode()[:2], "日".encode()[2:] + b"x", "日x"),
        (b"\x1b]0;a ti", b"tle\x07x", "x"),
        (b"\x1b]1337;" + b"A" * 3_000_000, b"AAAA\x07x", "x"),
    ],
    ids=["sequence", "character", "string", "endless string"],
)
def test_a_viewer_may_arrive_in_the_middle_of_anything(dashboard, printing, start, rest, shown):
    handle = printing(SPINNER * 20_000 + b"\r\x1b[Kbegun:" + start, rest + b":ended")
    with tab_on(dashboard, handle) as tab:
        late = Watcher(tab).until("begun:")
        tab.types("\n")
        assert late.until(":ended").screen.text() == f"begun:{shown}:ended"


@pytest.mark.parametrize("size", ["", "?rows=30&cols=100"])
def test_first_queries_reach_only_the_first_viewer(dashboard, printing, size):
    handle = printing(QUERY + b"\x1b]11;?\x07asked")
    for times in (1, 0):
        with tab_on(dashboard, handle, size) as tab:
            viewer = Watcher(tab).until("asked")
        assert viewer.replays[0] == bool(times)
        assert (viewer.output.count(QUERY), viewer.output.count(b"]11;?")) == (times, times)


def test_a_viewer_that_fell_behind_ends_with_the_right_screen(home, dashboard, printing):
    handle = printing(b"ready", b"\x1b[?2004h\r\nMay I?\r\n" + SPINNER * 900_000 + b" still")
    with tab_on(dashboard, handle, max_queue=1) as tab:
        stalled = Watcher(tab).until("ready")
        tab.types("\n")
        eventually((home.path / "printed1").exists, 60)
        assert stalled.until("still").screen.text() == "ready\nMay I?\n* Thinking still"
    assert len(stalled.replays) > 1
    assert stalled.screen.mode(2004)


@pytest.mark.parametrize("switch", ["", "\\033[?1049h"])
def test_a_shell_that_takes_control_back_has_the_right_screen(home, agents, dashboard, switch):
    drawing = "printf 'May I?\\n'; read line; printf '\\033[?1h%0100d\\nDone' 7; read line"
    program(agents / "codex", f"PATH=/usr/bin:/bin; stty -echo; printf '{switch}'; {drawing}")
    environment = home.environment(PATH=f"{agents}{os.pathsep}{os.environ['PATH']}")
    screen = pyghostty.Terminal()

    def shows(condition):
        while not condition(screen.text()):
            screen.feed(shell.read_nonblocking(1 << 16, 20))

    with closing(pexpect.spawn("beacon", ["run", "codex"], env=environment)) as shell:
        shows(lambda text: "May I?" in text)
        with tab_on(dashboard, dashboard.terminals()[0]["handle"], "?cols=50&take=1") as tab:
            tab.hears("control", yours=True).types("\n").sees("Done")
            shows(lambda text: "has control" in text and "Done" in text)
            shell.send("x")
            # An alternate screen is not rewrapped, since its program redraws it.
            width, digits = 50 if switch else 80, f"{7:0100}"
            expected = f"May I?\n{digits[:width]}\n{digits[width:]}\nDone"
            shows(lambda text: text.endswith(expected) and screen.mode(1))
            assert screen.mode(1049) == bool(switch)


def test_a_viewer_can_ask_for_the_screen_again(dashboard, printing):
    with tab_on(dashboard, printing(QUERY + b"May I?")) as tab:
        Watcher(tab).until("May I?")
        again = Watcher(tab.orders("redraw")).until("May I?")
    assert again.replays == [False]
    assert QUERY not in again.output


def test_an_ended_terminal_keeps_its_last_screen_and_its_size(dashboard, printing):
    handle = printing(b"\x1b[?1049h" + SPINNER * 20_000 + b"\x1b[24;70Hlast words")
    with tab_on(dashboard, handle) as tab:
        tab.types("\n").hears("exit")
    with tab_on(dashboard, handle, "?rows=10&cols=40") as tab:
        assert Watcher(tab).until("last words").screen.size == (80, 24)


def test_output_that_takes_minutes_to_emulate_does_not_hold_up_the_server(dashboard, printing):
    link = b"\x1b]8;;http://example.com/" + b"x" * 1500 + b"\x07"
    handle = printing(link + b"x\x1b[65535b" * 10_000)
    with tab_on(dashboard, handle, "?cols=81") as tab:
        tab.hears("control", cols=81)
        assert dashboard.ask(f"/api/launch/{handle}", method="DELETE").status == 200

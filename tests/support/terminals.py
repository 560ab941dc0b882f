"""Stand-in agents for the server's terminals, and a viewer on a real websocket."""

import json
from contextlib import contextmanager, suppress

import psutil
from websockets.sync.client import connect

from tests.handoff.agents import program

SHELL = "PATH=$PATH:/usr/bin:/bin PS1='ready> ' ARGUMENTS=\"$*\" exec /bin/sh -i"


def stand_ins(home):
    """A folder in which `claude` and `codex` are a shell, with its arguments in $ARGUMENTS."""
    folder = home.path.parent / "stand-ins"
    for name in ("claude", "codex"):
        program(folder / name, SHELL)
    return folder


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


class Tab:
    def __init__(self, socket):
        self.socket, self.output, self.notices = socket, b"", {}

    def until(self, condition):
        while not condition():
            message = self.socket.recv(15)
            if isinstance(message, bytes):
                self.output += message
            else:
                self.notices[json.loads(message)["type"]] = json.loads(message)
        return self

    def sees(self, text):
        return self.until(lambda: text.encode() in self.output)

    def hears(self, kind, **details):
        return self.until(
            lambda: ({"type": kind} | details).items() <= self.notices.get(kind, {}).items()
        )

    def types(self, text):
        self.socket.send(text.encode())
        return self

    def orders(self, kind, **details):
        self.socket.send(json.dumps({"type": kind, **details}))
        return self

    def answer(self, command):
        """What a shell command prints."""
        self.output = b""
        self.types(f'echo "[$((6*7))|$( {command})|$((7*7))]"\n').sees("|49]")
        return self.output.decode().partition("[42|")[2].partition("|49]")[0]


@contextmanager
def tab_on(dashboard, handle, query="", **options):
    bearer = {"Authorization": f"Bearer {dashboard.token}"}
    options = {"origin": dashboard.url, "additional_headers": bearer, "proxy": None} | options
    with connect(
        f"ws://{dashboard.address}/ws/launch/{handle}{query}", close_timeout=0.2, **options
    ) as socket:
        yield Tab(socket)

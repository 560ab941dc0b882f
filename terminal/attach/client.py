"""The shell's end of the socket. It passes on keys, sizes and signals, and shows the output."""

import os
import select
import signal
import socket
import subprocess
from collections.abc import Callable, Generator
from contextlib import closing, contextmanager, suppress

import msgspec

from ...core import log
from ...core.errors import BeaconError
from ...core.model.decoding import Json
from ..program import Program, TerminalInfo
from .console import Console, console_size, tty_modes
from .protocol import VERSION, Unframer, framed, server_lock_path, socket_path

_TIMEOUT_SECONDS = 2
_FORWARDED_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGTSTP)


class NotAttached(Exception):
    """Nothing was started. The message says why, unless there simply is no server."""


class ServerGone(Exception):
    """The server has stopped, and the program ended with it."""


def run_attached(program: Program, about: TerminalInfo, on_start: Callable[[str], None]) -> int:
    """Run the program on the server, and show it here.

    `on_start` is given the terminal's id, which is another if the session was already running.
    Return the exit code, which is negative if a signal ended the program.
    """
    with closing(_connect()) as server:
        connection = _Connection(server)
        on_start(connection.start(program, about))
        with _signal_pipe() as wakeups, Console() as console:
            code = connection.relay(console, wakeups)
            console.ended_well = code >= 0
            return code


def _connect() -> socket.socket:
    if not server_lock_path().exists():
        raise NotAttached
    server = socket.socket(socket.AF_UNIX)
    server.settimeout(_TIMEOUT_SECONDS)
    try:
        server.connect(os.fsencode(socket_path()))
    except (OSError, BeaconError) as error:
        server.close()
        log.failure("cannot connect to the server's socket", error)
        is_absent = isinstance(error, FileNotFoundError | ConnectionRefusedError)
        raise NotAttached("" if is_absent else f"{error}.") from None
    return server


@contextmanager
def _signal_pipe() -> Generator[int]:
    """Catch signals, and yield a descriptor from which each one's number can be read."""
    wakeups, waker = os.pipe()
    os.set_blocking(waker, False)
    earlier = signal.set_wakeup_fd(waker)
    before = {
        each: signal.signal(each, _do_nothing) for each in (*_FORWARDED_SIGNALS, signal.SIGWINCH)
    }
    try:
        yield wakeups
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
        signal.set_wakeup_fd(earlier)
        os.close(wakeups)
        os.close(waker)


def _do_nothing(_number: int, _frame: object) -> None:
    pass


class _Connection:
    """The connection to the server, for one program."""

    def __init__(self, server: socket.socket) -> None:
        self._server, self._unframer = server, Unframer()
        self._received: list[bytes | Json] = []
        self._unsent = bytearray()

    def start(self, program: Program, about: TerminalInfo) -> str:
        """Ask the server to start the program, with this terminal's modes, and return its id."""
        program.tty_modes = tty_modes()
        # Python can read the umask only by changing it, so a shell is asked.
        program.umask = int(subprocess.check_output(["/bin/sh", "-c", "umask"]), 8)
        hello = {
            "version": VERSION,
            "program": msgspec.structs.asdict(program),
            "about": msgspec.to_builtins(about),
            "size": msgspec.to_builtins(console_size()),
        }
        try:
            # A server that hangs is not asked, since it could start a second copy later.
            self._next()
            self._server.settimeout(None)
            self._server.sendall(framed(hello))
            answer = self._next()
        except (OSError, ServerGone):
            raise NotAttached("the server does not answer.") from None
        if isinstance(answer, dict) and answer["type"] == "refused":
            raise NotAttached(answer["reason"])
        return answer.get("id", about.id) if isinstance(answer, dict) else about.id

    def relay(self, console: Console, wakeups: int) -> int:
        """Pass input and output along until the program exits, and return its exit code."""
        server, has_keyboard = self._server.fileno(), True
        self._server.setblocking(False)
        self._send_size()
        while True:
            while self._received:
                if (code := self._handle(self._received.pop(0), console)) is not None:
                    return code
            with suppress(OSError):
                del self._unsent[: self._server.send(self._unsent) if self._unsent else 0]
            keyboard = [0] if has_keyboard and not self._unsent else []
            sending = [server] if self._unsent else []
            ready, _, _ = select.select([server, wakeups, *keyboard], sending, [])
            if wakeups in ready:
                self._forward_signals(os.read(wakeups, 256))
            if 0 in ready:
                has_keyboard = self._read_keys()
            if server in ready:
                self._receive()

    def _handle(self, message: bytes | Json, console: Console) -> int | None:
        """Act on one message from the server, and return the exit code if it has one."""
        if isinstance(message, bytes):
            console.show(message)
        elif message["type"] == "exit":
            return message["code"]
        elif message["type"] == "stopped":
            self._suspend(console)
        return None

    def _suspend(self, console: Console) -> None:
        """Return to the user's shell until `fg`, as the stopped program would have."""
        console.restore()
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.kill(0, signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, _do_nothing)
        console.make_raw()
        self._send_size()
        self._unsent += framed({"type": "signal", "number": signal.SIGCONT})

    def _forward_signals(self, numbers: bytes) -> None:
        for number in numbers:
            if number == signal.SIGWINCH:
                self._send_size()
            else:
                self._unsent += framed({"type": "signal", "number": number})

    def _read_keys(self) -> bool:
        """Queue what was typed, and return whether the input is still open."""
        try:
            keys = os.read(0, 1 << 16)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        self._unsent += framed(keys)
        return bool(keys)

    def _send_size(self) -> None:
        with suppress(OSError):
            self._unsent += framed({"type": "resize", **msgspec.to_builtins(console_size())})

    def _next(self) -> bytes | Json:
        while not self._received:
            self._receive()
        return self._received.pop(0)

    def _receive(self) -> None:
        with suppress(ConnectionError):
            if data := self._server.recv(1 << 18):
                self._received += self._unframer.feed(data)
                return
        raise ServerGone

"""The shell's end of the socket: it passes on keys, sizes and signals, and shows the output."""

import os
import select
import signal
import socket
import subprocess
from collections.abc import Generator
from contextlib import closing, contextmanager, suppress

import msgspec

from ...core.errors import BeaconError
from ...core.model.decoding import Json
from ..program import Program, TerminalInfo
from .console import Console, console_size, tty_modes
from .protocol import VERSION, Unframer, framed, server_lock_path, socket_path

_TIMEOUT_SECONDS = 2
_PASSED_ON = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGTSTP)
_ELSEWHERE = " Beacon: the browser has control. Press a key to take it back."


class NotAttached(Exception):
    """Nothing was started. The message says why, unless there simply is no server."""


class ServerGone(Exception):
    """It took the program with it."""


def run_attached(program: Program, about: TerminalInfo) -> int:
    """The program's exit code, which is negative if a signal ended it."""
    with closing(_connect()) as server:
        link = _Link(server)
        link.start(program, about)
        with _signals() as wakeups, Console() as console:
            code = link.relay(console, wakeups)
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
        is_absent = isinstance(error, FileNotFoundError | ConnectionRefusedError)
        raise NotAttached("" if is_absent else f"{error}.") from None
    return server


@contextmanager
def _signals() -> Generator[int]:
    """A descriptor from which each signal's number can be read."""
    wakeups, waker = os.pipe()
    os.set_blocking(waker, False)
    earlier = signal.set_wakeup_fd(waker)
    before = {each: signal.signal(each, _noted) for each in (*_PASSED_ON, signal.SIGWINCH)}
    try:
        yield wakeups
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
        signal.set_wakeup_fd(earlier)
        os.close(wakeups)
        os.close(waker)


def _noted(_number: int, _frame: object) -> None:
    pass


class _Link:
    def __init__(self, server: socket.socket) -> None:
        self._server, self._unframer = server, Unframer()
        self._received: list[bytes | Json] = []
        self._unsent = bytearray()
        self._has_control = True

    def start(self, program: Program, about: TerminalInfo) -> None:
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

    def relay(self, console: Console, wakeups: int) -> int:
        server, has_keyboard = self._server.fileno(), True
        self._server.setblocking(False)
        self._send_size()
        while True:
            while self._received:
                if (code := self._act_on(self._received.pop(0), console)) is not None:
                    return code
            with suppress(OSError):
                del self._unsent[: self._server.send(self._unsent) if self._unsent else 0]
            keyboard = [0] if has_keyboard and not self._unsent else []
            sending = [server] if self._unsent else []
            ready, _, _ = select.select([server, wakeups, *keyboard], sending, [])
            if wakeups in ready:
                self._pass_on(os.read(wakeups, 256))
            if 0 in ready:
                has_keyboard = self._read_keys()
            if server in ready:
                self._receive()

    def _act_on(self, message: bytes | Json, console: Console) -> int | None:
        if isinstance(message, bytes):
            console.show(message)
        elif message["type"] == "exit":
            return message["code"]
        elif message["type"] == "control":
            self._has_control = message["yours"]
            if not self._has_control:
                console.remark(_ELSEWHERE)
        elif message["type"] == "stopped":
            self._suspend(console)
        return None

    def _suspend(self, console: Console) -> None:
        """Back to the user's shell, as the program would have gone, until `fg`."""
        console.restore()
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.kill(0, signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, _noted)
        console.make_raw()
        self._send_size()
        self._unsent += framed({"type": "signal", "number": signal.SIGCONT})

    def _pass_on(self, numbers: bytes) -> None:
        for number in numbers:
            if number == signal.SIGWINCH:
                self._send_size()
            elif number == signal.SIGHUP and not self._has_control:
                # A window that is closed must not end what goes on in the browser.
                raise SystemExit(1)
            else:
                self._unsent += framed({"type": "signal", "number": number})

    def _read_keys(self) -> bool:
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

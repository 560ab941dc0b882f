"""Opens a pseudo-terminal, and talks with the supervisor that runs the program in it."""

import asyncio
import json
import os
import socket
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import msgspec
from ptyprocess import PtyProcess  # pyright: ignore[reportMissingTypeStubs]

from ..core.errors import BeaconError, reason
from ..core.model.decoding import Json
from .program import Program, Size

_MAX_UNREAD_INPUT = 64 * 1024
_FREE_BURST = 256 * 1024
_FLOOD_BYTES_PER_SECOND = 12 << 20
_PAUSE_SECONDS = 0.02


class OutputThrottle:
    """A rate limit that all flooding terminals share, so the server has time for pages."""

    def __init__(self) -> None:
        self._spent_until = 0.0

    def delay_after(self, size: int) -> float:
        """Count `size` bytes as read, and return the seconds to wait before reading more."""
        moment = time.monotonic()
        self._spent_until = max(self._spent_until, moment) + size / _FLOOD_BYTES_PER_SECOND
        return self._spent_until - moment


class Process:
    """The server's end of one pseudo-terminal."""

    def __init__(
        self,
        on_output: Callable[[bytes], None],
        is_behind: Callable[[], bool],
        throttle: OutputThrottle,
    ) -> None:
        self._on_output, self._is_behind, self._throttle = on_output, is_behind, throttle
        self._loop = asyncio.get_running_loop()
        self._input = bytearray()
        self._takes_input = asyncio.Event()
        self._burst, self._last_read = 0, 0.0
        self._is_open = False

    async def start(self, program: Program, size: Size) -> None:
        ours, theirs = socket.socketpair()
        theirs.set_inheritable(True)
        supervisor = [sys.executable, "-P", str(Path(__file__).with_name("supervisor.py"))]
        try:
            with theirs:
                self._pty = cast(Any, PtyProcess).spawn(
                    [*supervisor, str(theirs.fileno())],
                    cwd="/",
                    dimensions=(size.rows, size.cols),
                    pass_fds=[theirs.fileno()],
                )
        except OSError as error:
            ours.close()
            raise BeaconError(f"cannot open a pseudo-terminal: {reason(error)}.") from error
        self._pty.delayafterclose = 0
        self._master: int = self._pty.fd
        os.set_blocking(self._master, False)
        self._is_open = True
        self._listen()
        self._notices, self._commands = await asyncio.open_connection(sock=ours)
        # msgspec would fail here, since an environment may hold bytes that are not UTF-8.
        self._commands.write(f"{json.dumps(msgspec.structs.asdict(program))}\n".encode())
        first = await anext(self.notices(), None) or {"reason": "its supervisor ended"}
        if first.get("type") != "started":
            await self.close()
            raise BeaconError(f"cannot start {program.argv[0]}: {first['reason']}.")
        self.pid: int = first["pid"]

    async def notices(self) -> AsyncIterator[Json]:
        """Yield the supervisor's messages until it ends."""
        with suppress(ConnectionError):
            while line := await self._notices.readline():
                yield json.loads(line)

    async def write(self, data: bytes) -> None:
        """Send input to the program, and wait while it has much that it has not read."""
        if self._is_open:
            self._input += data
            self._write_some()
            await self._takes_input.wait()

    def resize(self, size: Size) -> None:
        if self._is_open:
            self._pty.setwinsize(size.rows, size.cols)

    def signal(self, number: int) -> None:
        with suppress(RuntimeError):  # It is being stopped already.
            self._commands.write(bytes([number]))

    def stop(self) -> None:
        """Ask the supervisor to end the program, and everything that it started."""
        with suppress(OSError):
            self._commands.write_eof()

    async def close(self) -> None:
        """Read the last output and close the terminal. Call this once the supervisor has ended."""
        while self._read():
            pass
        self._is_open = False
        self._loop.remove_reader(self._master)
        self._loop.remove_writer(self._master)
        self._takes_input.set()
        self._commands.close()
        await asyncio.to_thread(self._pty.close)

    def _listen(self) -> None:
        if self._is_open and self._is_behind():
            self._pause(_PAUSE_SECONDS)
        elif self._is_open:
            self._loop.add_reader(self._master, self._on_readable)

    def _on_readable(self) -> None:
        size, moment = self._read(), time.monotonic()
        is_same_burst = moment - self._last_read < _PAUSE_SECONDS
        self._burst, self._last_read = self._burst * is_same_burst + size, moment
        if (
            self._burst > _FREE_BURST
            and (delay := self._throttle.delay_after(size)) > _PAUSE_SECONDS
        ):
            self._pause(delay)
        elif self._is_behind():
            self._pause(_PAUSE_SECONDS)

    def _pause(self, seconds: float) -> None:
        self._last_read += seconds
        self._loop.remove_reader(self._master)
        self._loop.call_later(seconds, self._listen)

    def _read(self) -> int:
        try:
            data = os.read(self._master, 1 << 16)
        except BlockingIOError:
            return 0
        except OSError:  # This is how Linux says that the other end is closed.
            data = b""
        if data:
            self._on_output(data)
        else:
            self._loop.remove_reader(self._master)
        return len(data)

    def _write_some(self) -> None:
        try:
            del self._input[: os.write(self._master, self._input)]
        except BlockingIOError:
            pass
        except OSError:
            self._input.clear()
        if self._input:
            self._loop.add_writer(self._master, self._write_some)
        else:
            self._loop.remove_writer(self._master)
        if len(self._input) > _MAX_UNREAD_INPUT:
            self._takes_input.clear()
        else:
            self._takes_input.set()

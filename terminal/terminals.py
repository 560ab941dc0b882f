"""Starts, finds and stops the terminals of one server."""

import asyncio
import hmac
from datetime import timedelta
from pathlib import Path

from ..core import log
from ..core.config.settings import load_config
from ..core.errors import BeaconError
from ..core.fs.expiry import remove_expired
from ..core.fs.layout import config_path, session_starts_folder
from .process import OutputThrottle
from .program import Program, Size, TerminalInfo
from .session_starts import VARIABLE, forget_session_starts
from .terminal import Terminal

# A program that fails at once has ended before its page connects, and its output must still show.
_KEPT_AFTER_EXIT_SECONDS = 60
_MAX_KEPT_AFTER_EXIT = 20
# A server that stops leaves its session starts on disk, for the shells that offer to reopen their
# sessions.
_SESSION_STARTS_LIFETIME = timedelta(days=30)


class TooMany(BeaconError):
    """As many terminals are running as the config allows."""


class Terminals:
    """The terminals that are running, and those that ended a moment ago."""

    def __init__(self) -> None:
        self._all: list[Terminal] = []
        self._starting = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._throttle = OutputThrottle()
        self.is_closing = False
        remove_expired(Path(session_starts_folder()), _SESSION_STARTS_LIFETIME)

    def running(self) -> list[Terminal]:
        return [terminal for terminal in self._all if not terminal.ended.is_set()]

    def find(self, handle: str) -> Terminal | None:
        """Return the terminal with this handle.

        A handle is a secret, so timing must not leak it.
        """
        given = handle.encode(errors="replace")
        return next((t for t in self._all if hmac.compare_digest(t.handle.encode(), given)), None)

    def require_room(self) -> None:
        """Raise `TooMany` if no more terminals may be started."""
        if len(self.running()) >= (limit := load_config().terminal.max_concurrent):
            raise TooMany(
                f"{limit} terminals are running. Stop one, or raise [terminal] max_concurrent in "
                f"{config_path()}."
            )

    async def start(self, program: Program, info: TerminalInfo, size: Size) -> Terminal:
        async with self._starting:
            self.require_room()
            terminal = Terminal(info, size, self._throttle)
            program.environment[VARIABLE] = info.id
            idle_timeout = load_config().terminal.idle_after()
            await terminal.start(program)
            self._all.append(terminal)
        log.debug("started terminal %s for %s", info.id, info.harness)
        task = asyncio.create_task(terminal.run(idle_timeout))
        self._tasks.add(task)
        task.add_done_callback(lambda _: self._retire(terminal, task))
        return terminal

    async def close(self) -> None:
        self.is_closing = True
        await asyncio.gather(*(terminal.stop() for terminal in self.running()))

    def _retire(self, terminal: Terminal, task: asyncio.Task[None]) -> None:
        """Clean up after a terminal that has ended, but keep it viewable for a while."""
        self._tasks.discard(task)
        if not self.is_closing:
            forget_session_starts(terminal.info.id)
        for oldest in [each for each in self._all if each.ended.is_set()][:-_MAX_KEPT_AFTER_EXIT]:
            self._drop(oldest)
        asyncio.get_running_loop().call_later(_KEPT_AFTER_EXIT_SECONDS, self._drop, terminal)

    def _drop(self, terminal: Terminal) -> None:
        self._all = [each for each in self._all if each is not terminal]

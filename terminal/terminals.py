"""Starts, finds and stops the terminals of one server."""

import asyncio
import hmac
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from ..core import log
from ..core.config.settings import load_config
from ..core.errors import BeaconError
from ..core.fs.expiry import remove_expired
from ..core.fs.layout import config_path, session_starts_folder
from .process import OutputThrottle
from .program import Program, SessionFinder, Size, TerminalInfo
from .records import LIFETIME, HeldRecord, record_of
from .session_starts import VARIABLE
from .terminal import Terminal

_MAX_KEPT_AFTER_EXIT = 20
# A page or a script that has the handle may still be about to connect.
_KEPT_AFTER_DISMISSAL_SECONDS = 60
_LOOK_SECONDS = 1


class TooMany(BeaconError):
    """As many terminals are running as the config allows."""


class _Running(NamedTuple):
    held: HeldRecord
    find_session: SessionFinder


class Terminals:
    """The terminals that are running, and those whose ending has not been dismissed."""

    def __init__(self, finder_for: Callable[[Program, TerminalInfo, int], SessionFinder]) -> None:
        """Take a function that makes the finder for a program, given also its process id."""
        self._finder_for = finder_for
        self._all: list[Terminal] = []
        self._running: dict[Terminal, _Running] = {}
        self._ended: list[Terminal] = []
        self._starting, self._looking = asyncio.Lock(), asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._watching: asyncio.Task[None] | None = None
        self._throttle = OutputThrottle()
        self.url = ""
        """The dashboard's address, which tells other processes where a session runs."""
        self.is_closing = False
        self.stopped_agents = 0
        """How many agents have ended because the server is closing."""
        remove_expired(Path(session_starts_folder()), LIFETIME)

    def running(self) -> list[Terminal]:
        return [terminal for terminal in self._running if not terminal.ended.is_set()]

    def ended(self) -> list[Terminal]:
        return list(self._ended)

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
        """Start the program, or return the terminal that already runs its session or installer.

        In that case, the terminal's `info` is not the given one.
        """
        record = record_of(info, self.url)
        async with self._starting:
            if self.is_closing:
                raise BeaconError("the server is stopping.")
            if info.kind == "native":
                await self.look_for_sessions()
            for terminal in self.running():
                if self._running[terminal].held.record.does_the_same_as(record):
                    return terminal
            self.require_room()
            terminal = Terminal(info, size, self._throttle)
            program.environment[VARIABLE] = info.id
            idle_timeout = load_config().terminal.idle_after()
            held = await asyncio.to_thread(HeldRecord, record)
            try:
                await terminal.start(program)
            except BaseException:
                held.release()
                raise
            held.replace_earlier()
            self._all.append(terminal)
            self._running[terminal] = _Running(held, self._finder_for(program, info, terminal.pid))
        log.debug("started terminal %s for %s", info.id, info.harness)
        task = asyncio.create_task(self._run(terminal, idle_timeout))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        if not self._watching or self._watching.done():
            self._watching = asyncio.create_task(self._keep_looking())
        return terminal

    async def look_for_sessions(self) -> None:
        """Bring each running terminal's session, and its record, up to date."""
        async with self._looking:
            running = dict(self._running)
            found = await asyncio.to_thread(lambda: [r.find_session() for r in running.values()])
            for terminal, session_id in zip(running, found, strict=True):
                if session_id:
                    self.note_session(terminal, session_id)

    def note_session(self, terminal: Terminal, session_id: str) -> None:
        if session_id != terminal.info.session_id and (running := self._running.get(terminal)):
            if terminal.info.session_id:
                terminal.info.title = None
            terminal.info.session_id = session_id
            running.held.note_session(session_id)
            running.held.replace_earlier()

    def dismiss(self, terminal: Terminal) -> None:
        """Stop listing a terminal that has ended."""
        if terminal in self._ended:
            self._ended.remove(terminal)
            asyncio.get_running_loop().call_later(
                _KEPT_AFTER_DISMISSAL_SECONDS, self._drop, terminal
            )

    def begin_closing(self) -> None:
        """Start nothing more, and count every terminal that ends from now on as interrupted."""
        self.is_closing = True

    async def close(self) -> None:
        self.begin_closing()
        async with self._starting:
            await self.look_for_sessions()
            await asyncio.gather(*(terminal.stop() for terminal in self.running()))

    async def _keep_looking(self) -> None:
        # The evidence goes with the process, and a server that is killed has no time to look.
        while self._running:
            await self.look_for_sessions()
            await asyncio.sleep(_LOOK_SECONDS)

    async def _run(self, terminal: Terminal, idle_timeout: timedelta | None) -> None:
        await terminal.run(idle_timeout)
        self._running.pop(terminal).held.release(was_interrupted=self.is_closing)
        self.stopped_agents += self.is_closing and terminal.info.kind != "install"
        self._ended.append(terminal)
        if terminal.ended_in_a_shell and terminal.exit_code == 0:
            self.dismiss(terminal)  # The user has seen it end.
        dismissed = [t for t in self._all if t not in self._running and t not in self._ended]
        for kept in (self._ended, dismissed):
            for oldest in kept[:-_MAX_KEPT_AFTER_EXIT]:
                self._drop(oldest)

    def _drop(self, terminal: Terminal) -> None:
        self._all = [each for each in self._all if each is not terminal]
        self._ended = [each for each in self._ended if each is not terminal]

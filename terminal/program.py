"""Describes the program that a terminal runs, and what is known about the terminal."""

import os
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec

from ..core.model.times import now

MAX_FRAME_SIZE = 1 << 20
Extent = Annotated[int, msgspec.Meta(ge=1, le=1000)]
SessionFinder = Callable[[], str | None]
"""Returns the session for which there is evidence in one terminal. It may block."""


class Size(msgspec.Struct, frozen=True):
    rows: Extent = 24
    cols: Extent = 80


class Program(msgspec.Struct):
    """A command to run. Its `repr` leaves out the arguments and the environment."""

    argv: list[str]
    directory: str
    environment: dict[str, str]
    umask: int = -1
    """The default leaves the server's umask in place."""
    tty_modes: list[Any] | None = None
    """The modes from `termios.tcgetattr`, with numbers for the control characters."""

    def __repr__(self) -> str:
        return f"Program({self.argv[0]!r})"


class TerminalInfo(msgspec.Struct, kw_only=True):
    """What the dashboard shows about a terminal, and what links it to a session."""

    harness: str
    kind: Literal["native", "new_session", "plain", "install"]
    directory: str
    title: str | None = None
    session_id: str | None = None
    """The session that runs there, once there is evidence for it."""
    brief_id: str | None = None
    paste: str | None = None
    """The first prompt, for a program that takes none on its command line."""
    id: str = msgspec.field(default_factory=lambda: os.urandom(8).hex())
    """An id that the program is given. Unlike the terminal's handle, it grants no access."""
    started_at: datetime = msgspec.field(default_factory=now)

"""The shape shared by everything that Beacon can put into an agent."""

from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from ...runtimes.base.settings import Kind
from ...runtimes.base.spec import Runtime
from .plan import FileChanges

EXTRAS: tuple[Kind, ...] = ("mcp", "auto_handoff")
"""Installed only when asked for, so nothing is missing without them."""
InstallState = Literal["installed", "absent", "broken"]
CheckResult = tuple[InstallState, str | None]


class Place(NamedTuple):
    runtime: Runtime
    folder: Path
    user_folder: Path
    """The same as `folder`, but for a project's settings."""


class Piece(Protocol):
    @property
    def kind(self) -> Kind: ...

    @property
    def file(self) -> str:
        """Relative to the agent's folder, or absolute."""
        ...

    def add(self, plan: FileChanges, place: Place) -> None: ...

    def remove(self, plan: FileChanges, place: Place) -> None: ...

    def check(self, plan: FileChanges, place: Place) -> CheckResult: ...

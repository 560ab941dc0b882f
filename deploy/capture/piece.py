"""Defines a piece, which is any one thing that Beacon can install in an agent."""

from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from ...runtimes.base.settings import Kind
from ...runtimes.base.spec import Runtime
from .plan import FileChanges

EXTRAS: tuple[Kind, ...] = ("mcp", "auto_handoff")
"""The pieces that are installed only on request, so their absence is not reported."""
InstallState = Literal["installed", "absent", "broken"]
CheckResult = tuple[InstallState, str | None]


class Place(NamedTuple):
    """The folder of one agent's settings, for the user or for a project."""

    runtime: Runtime
    folder: Path
    user_folder: Path
    """The folder of the user's settings. It differs from `folder` only for a project."""


class Piece(Protocol):
    """An installer. It records its edits in a plan, and writes nothing itself."""

    @property
    def kind(self) -> Kind: ...

    @property
    def file(self) -> str:
        """The path that it edits, which is relative to the agent's folder unless absolute."""
        ...

    def add(self, plan: FileChanges, place: Place) -> None: ...

    def remove(self, plan: FileChanges, place: Place) -> None: ...

    def check(self, plan: FileChanges, place: Place) -> CheckResult: ...

"""A scheduled sync, and what Beacon needs of a scheduler."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from ...runtimes.base.spec import Runtime
from ...runtimes.registry import RUNTIMES
from ..command import Command

Scope = Runtime | None
"""What a job syncs: one runtime, or all of them. A scheduler holds one job for each scope."""

SCOPES: tuple[Scope, ...] = (None, *RUNTIMES)


@dataclass(frozen=True)
class ScheduledSync:
    scope: Scope
    command: Command
    every: timedelta


@dataclass(frozen=True)
class Installed:
    """A job as it was read back from its scheduler."""

    scheduler: str
    scope: Scope
    command: Command
    every: timedelta | None
    """None when its times were edited into something that Beacon does not write."""
    location: str
    active: bool


class Scheduler(Protocol):
    name: str

    def render(self, job: ScheduledSync) -> str:
        """What `install` would write."""
        ...

    def install(self, job: ScheduledSync) -> bool:
        """Add the job, or replace the one of its scope. False if nothing had to change."""
        ...

    def find(self, scope: Scope) -> Installed | None: ...

    def uninstall(self, scope: Scope) -> None: ...


def job_name(scope: Scope) -> str:
    return f"beacon-sync-{scope.name}" if scope else "beacon-sync"


def sync_arguments(scope: Scope) -> tuple[str, ...]:
    return ("endpoint", scope.name, "sync") if scope else ("sync",)


def format_interval(every: timedelta) -> str:
    """In the largest unit that is exact, as `--every` takes it."""
    seconds = int(every.total_seconds())
    units = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))
    return next(f"{seconds // size}{unit}" for unit, size in units if seconds % size == 0)

"""Defines a scheduled sync, and what Beacon needs from a scheduler."""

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
    """A job to install."""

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
    """The interval, or None if it was edited into something that Beacon does not write."""
    location: str
    active: bool


class Scheduler(Protocol):
    """A program that runs jobs at intervals: cron, systemd or launchd."""

    name: str

    def render(self, job: ScheduledSync) -> str:
        """Return the text that `install` would write."""
        ...

    def install(self, job: ScheduledSync) -> bool:
        """Add the job, or replace the one of its scope. Return False if nothing changed."""
        ...

    def find(self, scope: Scope) -> Installed | None: ...

    def uninstall(self, scope: Scope) -> None: ...


def job_name(scope: Scope) -> str:
    return f"beacon-sync-{scope.name}" if scope else "beacon-sync"


def sync_arguments(scope: Scope) -> tuple[str, ...]:
    return ("endpoint", scope.name, "sync") if scope else ("sync",)


def format_interval(every: timedelta) -> str:
    """Format the interval as `--every` takes it, in the largest unit that is exact."""
    seconds = int(every.total_seconds())
    units = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))
    return next(f"{seconds // size}{unit}" for unit, size in units if seconds % size == 0)

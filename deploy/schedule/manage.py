"""Choosing a scheduler, and installing, finding and removing jobs in it."""

import sys
from dataclasses import dataclass
from datetime import datetime, timedelta

from ...core.errors import BeaconError
from ...runtimes.base.spec import Runtime
from ...runtimes.environment import folders_of
from ...runtimes.registry import RUNTIMES
from ...sync.cursors import last_synced
from .. import systemd
from ..command import beacon_command
from .agent import LaunchdAgent
from .cron import Cron, crontab
from .job import SCOPES, Installed, ScheduledSync, Scheduler, Scope, sync_arguments
from .timer import SystemdTimer

_SCHEDULERS: dict[str, Scheduler] = {
    scheduler.name: scheduler for scheduler in (Cron(), SystemdTimer(), LaunchdAgent())
}
_SHORTEST, _LONGEST = timedelta(seconds=10), timedelta(days=7)


@dataclass(frozen=True)
class Installation:
    scheduler: str
    changed: bool
    also_under: list[str]
    """Other schedulers that run the same job."""


@dataclass(frozen=True)
class Survey:
    jobs: list[Installed]
    problems: list[str]
    """Why the list may be short. One scheduler's fault does not hide another's jobs."""

    def last_synced(self, job: Installed) -> dict[Runtime, datetime | None]:
        """From the job's own Beacon folder, which need not be this shell's."""
        with folders_of(job.command.environment):
            return {each: last_synced(each) for each in ([job.scope] if job.scope else RUNTIMES)}


def preview(runtime: Runtime | None, every: timedelta, scheduler: str = "auto") -> str:
    """What `install` would write. Changes nothing."""
    job = _job(runtime, every)
    return _chosen(scheduler, _holders(runtime)).render(job)


def install(runtime: Runtime | None, every: timedelta, scheduler: str = "auto") -> Installation:
    """Schedule the sync of one runtime, or of all, in place of its earlier schedule."""
    job, holders = _job(runtime, every), _holders(runtime)
    chosen = _chosen(scheduler, holders)
    changed = chosen.install(job)
    return Installation(chosen.name, changed, [name for name in holders if name != chosen.name])


def status(runtime: Runtime | None = None, scheduler: str = "auto") -> Survey:
    """The jobs that are installed: one runtime's own, or all of them."""
    return _survey((runtime,) if runtime else SCOPES, scheduler)


def uninstall(runtime: Runtime | None = None, scheduler: str = "auto") -> Survey:
    """Remove the jobs that `status` finds, and return those that went."""
    found = status(runtime, scheduler)
    removed = Survey([], found.problems)
    for job in found.jobs:
        try:
            _SCHEDULERS[job.scheduler].uninstall(job.scope)
            removed.jobs.append(job)
        except BeaconError as error:
            removed.problems.append(str(error))
    return removed


def _job(scope: Scope, every: timedelta) -> ScheduledSync:
    if every.microseconds or not _SHORTEST <= every <= _LONGEST:
        raise BeaconError(
            f"cannot schedule a sync every {every.total_seconds():.10g} seconds. Give whole "
            "seconds from 10s to 7d, or follow changes as they come with `beacon sync --watch`."
        )
    return ScheduledSync(scope, beacon_command(*sync_arguments(scope)), every)


def _survey(scopes: tuple[Scope, ...], scheduler: str) -> Survey:
    found = Survey([], [])
    for each in _SCHEDULERS.values() if scheduler == "auto" else [_named(scheduler)]:
        for scope in scopes:
            try:
                if job := each.find(scope):
                    found.jobs.append(job)
            except BeaconError as error:
                if str(error) not in found.problems:
                    found.problems.append(str(error))
    return found


def _holders(scope: Scope) -> list[str]:
    return [job.scheduler for job in _survey((scope,), "auto").jobs]


def _chosen(scheduler: str, holders: list[str]) -> Scheduler:
    if scheduler != "auto":
        return _named(scheduler)
    if holders:
        return _named(holders[0])
    if sys.platform == "darwin":
        return _named("launchd")
    # cron comes first because a user's timers stop when the user logs out.
    return _named("systemd" if not crontab.exists() and systemd.is_available() else "cron")


def _named(scheduler: str) -> Scheduler:
    if scheduler not in _SCHEDULERS:
        known = ", ".join(_SCHEDULERS)
        raise BeaconError(f'"{scheduler}" is not a scheduler. Choose one of: auto, {known}.')
    return _SCHEDULERS[scheduler]

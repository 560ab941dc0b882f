"""Chooses a scheduler, and installs, finds and removes jobs in it."""

import sys
from dataclasses import dataclass
from datetime import datetime, timedelta

from ...core.errors import BeaconError
from ...runtimes.base.spec import Runtime
from ...runtimes.environment import folders_of
from ...runtimes.registry import RUNTIMES
from ...sync.cursors import last_synced
from .. import systemd
from ..command import sending_command
from ..variables import missing_from
from .cron import Cron, crontab
from .job import SCOPES, Installed, ScheduledSync, Scheduler, Scope, sync_arguments
from .launchd_agent import LaunchdAgent
from .systemd_timer import SystemdTimer

_SCHEDULERS: dict[str, Scheduler] = {
    scheduler.name: scheduler for scheduler in (Cron(), SystemdTimer(), LaunchdAgent())
}
_MIN_INTERVAL, _MAX_INTERVAL = timedelta(seconds=10), timedelta(days=7)


@dataclass(frozen=True)
class Installation:
    """The result of installing a job."""

    scheduler: str
    changed: bool
    also_under: list[str]
    """Other schedulers that run the same job."""
    warnings: list[str]


@dataclass(frozen=True)
class Survey:
    """The jobs that were found or removed."""

    jobs: list[Installed]
    problems: list[str]
    """Why jobs may be missing from the list. One scheduler's error does not hide another's jobs."""

    def last_synced(self, job: Installed) -> dict[Runtime, datetime | None]:
        """Return when each runtime was last synced, according to the job's own Beacon folder.

        That folder need not be this shell's.
        """
        with folders_of(job.command.environment):
            return {each: last_synced(each) for each in ([job.scope] if job.scope else RUNTIMES)}


def preview(runtime: Runtime | None, every: timedelta, scheduler: str = "auto") -> str:
    """Return what `install` would write, and change nothing."""
    job = _job(runtime, every)
    return _choose_scheduler(scheduler, _schedulers_with_job(runtime)).render(job)


def install(runtime: Runtime | None, every: timedelta, scheduler: str = "auto") -> Installation:
    """Schedule the sync of one runtime, or of all, in place of its earlier schedule."""
    job, in_use = _job(runtime, every), _schedulers_with_job(runtime)
    chosen = _choose_scheduler(scheduler, in_use)
    changed = chosen.install(job)
    others = [name for name in in_use if name != chosen.name]
    warnings = missing_from(job.command.environment, "the scheduled sync")
    return Installation(chosen.name, changed, others, warnings)


def status(runtime: Runtime | None = None, scheduler: str = "auto") -> Survey:
    """Find the installed jobs: those of one runtime, or all of them."""
    return _survey((runtime,) if runtime else SCOPES, scheduler)


def uninstall(runtime: Runtime | None = None, scheduler: str = "auto") -> Survey:
    """Remove the jobs that `status` finds, and return those that were removed."""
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
    if every.microseconds or not _MIN_INTERVAL <= every <= _MAX_INTERVAL:
        raise BeaconError(
            f"cannot schedule a sync every {every.total_seconds():.10g} seconds. Give whole "
            "seconds from 10s to 7d, or follow changes as they come with `beacon sync --watch`."
        )
    return ScheduledSync(scope, sending_command(*sync_arguments(scope)), every)


def _survey(scopes: tuple[Scope, ...], scheduler: str) -> Survey:
    found = Survey([], [])
    for each in _SCHEDULERS.values() if scheduler == "auto" else [_scheduler_named(scheduler)]:
        for scope in scopes:
            try:
                if job := each.find(scope):
                    found.jobs.append(job)
            except BeaconError as error:
                if str(error) not in found.problems:
                    found.problems.append(str(error))
    return found


def _schedulers_with_job(scope: Scope) -> list[str]:
    return [job.scheduler for job in _survey((scope,), "auto").jobs]


def _choose_scheduler(scheduler: str, in_use: list[str]) -> Scheduler:
    """Return the named scheduler. For `auto`, prefer one that has the job already."""
    if scheduler != "auto":
        return _scheduler_named(scheduler)
    if in_use:
        return _scheduler_named(in_use[0])
    if sys.platform == "darwin":
        return _scheduler_named("launchd")
    # cron comes first because a user's timers stop when the user logs out.
    return _scheduler_named(
        "systemd" if not crontab.exists() and systemd.is_available() else "cron"
    )


def _scheduler_named(scheduler: str) -> Scheduler:
    if scheduler not in _SCHEDULERS:
        known = ", ".join(_SCHEDULERS)
        raise BeaconError(f'"{scheduler}" is not a scheduler. Choose one of: auto, {known}.')
    return _SCHEDULERS[scheduler]

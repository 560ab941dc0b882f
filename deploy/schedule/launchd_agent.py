"""Schedules a sync as a launchd agent."""

from datetime import timedelta
from pathlib import Path

from .. import launchd, owned_files
from .job import Installed, ScheduledSync, Scope, job_name


class LaunchdAgent:
    name = "launchd"

    def render(self, job: ScheduledSync) -> str:
        # There is no heading, since a property list must begin with its XML declaration.
        seconds = int(job.every.total_seconds())
        return launchd.agent_text(
            _path(job.scope), job.command, StartInterval=seconds, RunAtLoad=True
        )

    def install(self, job: ScheduledSync) -> bool:
        return launchd.install(_path(job.scope), self.render(job))

    def uninstall(self, scope: Scope) -> None:
        launchd.uninstall(_path(scope))

    def find(self, scope: Scope) -> Installed | None:
        path = _path(scope)
        if not owned_files.is_ours(path):
            return None
        command, keys = launchd.read_agent(path)
        seconds = keys.get("StartInterval")
        every = timedelta(seconds=seconds) if isinstance(seconds, int) else None
        return Installed(self.name, scope, command, every, str(path), launchd.is_loaded(path))


def _path(scope: Scope) -> Path:
    return launchd.agent_path(f"local.{job_name(scope)}")

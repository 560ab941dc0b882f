"""Schedules a sync as a systemd user timer, with the service that it starts."""

import re
from datetime import timedelta
from pathlib import Path

from .. import owned_files, systemd
from .job import Installed, ScheduledSync, Scope, job_name


class SystemdTimer:
    name = "systemd"

    def render(self, job: ScheduledSync) -> str:
        return owned_files.listing(_units(job))

    def install(self, job: ScheduledSync) -> bool:
        _, timer = _paths(job.scope)
        return systemd.install(_units(job), start=timer)

    def uninstall(self, scope: Scope) -> None:
        service, timer = _paths(scope)
        systemd.uninstall((service, timer), started=timer)

    def find(self, scope: Scope) -> Installed | None:
        service, timer = _paths(scope)
        if not owned_files.is_ours(service):
            return None
        interval = systemd.settings(timer, "OnUnitActiveSec") if timer.exists() else []
        seconds = re.fullmatch(r"(\d{1,9})s", " ".join(interval))
        every = timedelta(seconds=int(seconds[1])) if seconds else None
        command = systemd.read_command(service)
        return Installed(self.name, scope, command, every, str(timer), systemd.is_active(timer))


def _paths(scope: Scope) -> tuple[Path, Path]:
    name = job_name(scope)
    return systemd.unit_path(f"{name}.service"), systemd.unit_path(f"{name}.timer")


def _units(job: ScheduledSync) -> dict[Path, str]:
    service, timer = _paths(job.scope)
    description = [
        f"Description=Beacon sync of {job.scope.title if job.scope else 'every runtime'}"
    ]
    return {
        service: systemd.unit_text(
            Unit=description,
            # By default systemd would kill the background sender of alerts when the sync ends.
            Service=["Type=oneshot", "KillMode=process", *systemd.command_lines(job.command)],
        ),
        timer: systemd.unit_text(
            Unit=description,
            Timer=[
                # The interval counts from the last run, so something has to start the first.
                "OnActiveSec=1s",
                f"OnUnitActiveSec={int(job.every.total_seconds())}s",
                "AccuracySec=1s",
            ],
            Install=["WantedBy=timers.target"],
        ),
    }

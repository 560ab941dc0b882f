"""Warns when a scheduled sync or the service could not send what this shell can."""

from contextlib import suppress

from ..core.errors import BeaconError
from ..deploy.capture.service import installed_services
from ..deploy.schedule import manage
from ..deploy.variables import missing_from


def variable_warnings() -> list[str]:
    """Return a warning for each installed job that lacks a variable which sending uses here."""
    warnings: list[str] = []
    for job in manage.status().jobs:
        only = f" --harness {job.scope.name}" if job.scope else ""
        reinstall = f"beacon endpoint schedule install{only}"
        warnings += missing_from(job.command.environment, "the scheduled sync", reinstall)
    for service in installed_services():
        # A service whose file cannot be read is reported as broken.
        with suppress(BeaconError):
            environment = service.command().environment
            warnings += missing_from(environment, "the service", "beacon endpoint install")
    return list(dict.fromkeys(warnings))

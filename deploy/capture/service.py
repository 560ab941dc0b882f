"""Runs `beacon endpoint serve` as a systemd user service or a launchd agent."""

import sys
from pathlib import Path
from typing import Protocol

from ...core.errors import BeaconError
from .. import launchd, owned_files, systemd
from ..command import Command, sending_command


class Service(Protocol):
    """Beacon's service under one service manager."""

    name: str

    def path(self) -> Path: ...
    def folders(self) -> list[Path]: ...
    def text(self, command: Command) -> str: ...
    def start(self, text: str) -> bool: ...
    def remove(self) -> None: ...
    def command(self) -> Command: ...
    def is_running(self) -> bool: ...


class _Systemd:
    name = "systemd"

    def path(self) -> Path:
        return systemd.unit_path("beacon-endpoint.service")

    def folders(self) -> list[Path]:
        return [self.path().parent / "default.target.wants"]

    def text(self, command: Command) -> str:
        return systemd.unit_text(
            Unit=["Description=Beacon live capture"],
            Service=[*systemd.command_lines(command), "Restart=on-failure", "RestartSec=5"],
            Install=["WantedBy=default.target"],
        )

    def start(self, text: str) -> bool:
        return systemd.install({self.path(): text}, start=self.path())

    def remove(self) -> None:
        if systemd.is_available():
            systemd.uninstall([self.path()], started=self.path())
        else:
            self.path().unlink()

    def command(self) -> Command:
        return systemd.read_command(self.path())

    def is_running(self) -> bool:
        return systemd.is_active(self.path())


class _Launchd:
    name = "launchd"

    def path(self) -> Path:
        return launchd.agent_path("local.beacon-endpoint")

    def folders(self) -> list[Path]:
        return [self.path().parent, launchd.log_path(self.path()).parent]

    def text(self, command: Command) -> str:
        return launchd.agent_text(self.path(), command, RunAtLoad=True, KeepAlive=True)

    def start(self, text: str) -> bool:
        return launchd.install(self.path(), text, stays_running=True)

    def remove(self) -> None:
        launchd.uninstall(self.path())

    def command(self) -> Command:
        return launchd.read_agent(self.path())[0]

    def is_running(self) -> bool:
        return launchd.is_running(self.path())


_SERVICES: dict[str, Service] = {"systemd": _Systemd(), "launchd": _Launchd()}


def service_named(name: str) -> Service | None:
    """Return the service, or None for `none`, and for `auto` where there is no service manager."""
    if name != "auto":
        return _SERVICES.get(name)
    if sys.platform == "darwin":
        return _SERVICES["launchd"]
    return _SERVICES["systemd"] if systemd.is_available() else None


def installed_services() -> list[Service]:
    return [service for service in _SERVICES.values() if owned_files.is_ours(service.path())]


def serve_command(ports: tuple[int, int]) -> Command:
    flags = ("--otlp-grpc-port", str(ports[0]), "--otlp-http-port", str(ports[1]))
    return sending_command("endpoint", "serve", *flags)


def problem_with(service: Service) -> str | None:
    """Return what is wrong with an installed service, or None if it is running."""
    try:
        command = service.command()
        if not command.program_exists():
            return f"{command.program} no longer exists"
        return None if service.is_running() else f"{service.name} is not running it"
    except BeaconError as error:
        return str(error)

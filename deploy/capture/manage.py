"""Installs or uninstalls the chosen agents' pieces, so that all of them change or none does."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...core.errors import BeaconError
from ...runtimes.base.settings import Kind
from .. import owned_files
from ..variables import missing_from
from .agents import Agent
from .piece import EXTRAS, Piece, Place
from .plan import DEFAULT_PORTS, FileChanges
from .service import installed_services, serve_command, service_named

HOOK_KINDS = ("hooks", "plugin")


class Change(msgspec.Struct):
    """One change that was made, or that a dry run would make."""

    action: str
    """`create`, `change` or `remove` for a file, and `start` for the service."""
    path: str
    what: list[str]


class Outcome(msgspec.Struct):
    """What an install or an uninstall reports to the user."""

    changes: list[Change]
    backup: str | None
    notes: list[str]
    next_steps: list[str]


class _Target(NamedTuple):
    """One piece, and the place to add it to or remove it from."""

    piece: Piece
    place: Place


def install(
    agents: list[Agent],
    service_name: str,
    ports: tuple[int | None, int | None],
    *,
    start: bool,
    extras: Collection[Kind] = (),
    dry_run: bool,
) -> Outcome:
    """Install the agents' pieces and the service. Optional pieces must be named in `extras`."""
    plan = FileChanges()
    earlier = plan.ledger.ports or DEFAULT_PORTS
    grpc, http = plan.ledger.ports = (ports[0] or earlier[0], ports[1] or earlier[1])
    if grpc == http:
        raise BeaconError(
            f"gRPC and HTTP cannot share port {grpc}. Change --otlp-grpc-port or --otlp-http-port."
        )
    targets = [
        _Target(piece, agent.place())
        for agent in agents
        for piece in agent.pieces
        if piece.kind in extras or piece.kind not in EXTRAS
    ]
    labels = _add(plan, targets, remember=True)
    service, command = service_named(service_name), serve_command((grpc, http))
    if not service or not start:
        words = command.arguments if (grpc, http) != DEFAULT_PORTS else command.arguments[:2]
        plan.steps.append(f"No service was started. To receive, run: beacon {' '.join(words)}")
    if not service:
        return _apply(plan, labels, dry_run)
    path, text = service.path(), service.text(command)
    if path.exists() and not owned_files.is_ours(path):
        raise owned_files.not_ours_error(path)
    labels[path] = [f"{service.name} service"]
    plan.notes += missing_from(command.environment, "the service")
    if not start:
        plan.write(path, text.encode())
        return _apply(plan, labels, dry_run)
    for folder in service.folders():
        plan.will_make_folder(folder)
    if dry_run:
        starts = not (owned_files.are_written({path: text}) and service.is_running())
    else:
        with plan.applied():
            starts = service.start(text)
    return _outcome(plan, labels, [Change("start", str(path), labels[path])] if starts else [])


def uninstall(agents: list[Agent], *, dry_run: bool) -> Outcome:
    """Remove the service, and the agents' pieces from every folder that they were put in."""
    plan = FileChanges()
    targets: list[_Target] = []
    for agent in agents:
        earlier = map(Path, plan.ledger.agent_folders.pop(agent.runtime.harness, []))
        for folder in dict.fromkeys([agent.place().folder, *earlier]):
            targets += [
                _Target(piece, Place(agent.runtime, folder, folder)) for piece in agent.pieces
            ]
    labels = _edit(plan, targets, adding=False)
    plan.ledger.ports = None
    services = installed_services()
    if not dry_run:
        with plan.applied():
            for service in services:
                service.remove()
    removed = [Change("remove", str(each.path()), [f"{each.name} service"]) for each in services]
    return _outcome(plan, labels, removed)


def install_hooks(agents: list[Agent], level: str, *, dry_run: bool) -> Outcome:
    plan = FileChanges()
    labels = _add(plan, _hook_targets(agents, level), remember=level == "user")
    return _apply(plan, labels, dry_run)


def uninstall_hooks(agents: list[Agent], level: str, *, dry_run: bool) -> Outcome:
    plan = FileChanges()
    labels = _edit(plan, _hook_targets(agents, level), adding=False)
    return _apply(plan, labels, dry_run)


def _hook_targets(agents: list[Agent], level: str) -> list[_Target]:
    return [
        _Target(piece, agent.place(level))
        for agent in agents
        for piece in agent.pieces
        if piece.kind in HOOK_KINDS
    ]


def _add(plan: FileChanges, targets: list[_Target], remember: bool) -> dict[Path, list[str]]:
    """Plan to add the pieces. With `remember`, also record their folders in the ledger."""
    labels = _edit(plan, targets, adding=True)
    for _, place in targets if remember else ():
        folders = plan.ledger.agent_folders.setdefault(place.runtime.harness, [])
        if str(place.folder) not in folders:
            folders.append(str(place.folder))
    if not targets:
        plan.notes.append("No agent to set up was found. Name one with --harness.")
    if labels:
        plan.steps.append("Restart the agents that are running: they read settings as they start.")
    return labels


def _edit(plan: FileChanges, targets: list[_Target], adding: bool) -> dict[Path, list[str]]:
    """Plan to add or remove each piece. Return the labels of the pieces that change each file."""
    labels: dict[Path, list[str]] = {}
    for piece, place in targets:
        before = {path: plan.read(path) for path in plan.changes()}
        (piece.add if adding else piece.remove)(plan, place)
        for path in plan.changes():
            if path not in before or before[path] != plan.read(path):
                labels.setdefault(path, []).append(f"{place.runtime.title} {piece.kind}")
    return labels


def _apply(plan: FileChanges, labels: dict[Path, list[str]], dry_run: bool) -> Outcome:
    if not dry_run:
        plan.apply()
    return _outcome(plan, labels)


def _outcome(
    plan: FileChanges, labels: dict[Path, list[str]], more: Iterable[Change] = ()
) -> Outcome:
    changes = [Change(action, str(path), labels[path]) for path, action in plan.changes().items()]
    backup = str(plan.backup) if plan.backup else None
    return Outcome([*changes, *more], backup, plan.notes, plan.steps)

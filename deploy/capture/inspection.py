"""Reports what is installed and whether it still works, and repairs what does not."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from ...core import log
from ...core.errors import BeaconError
from ...runtimes.base.settings import Kind
from .agents import AGENTS, Agent
from .hooks import HooksInstaller
from .ledger import read_ledger
from .piece import EXTRAS, InstallState, Piece, Place
from .plan import DEFAULT_PORTS, FileChanges
from .service import installed_services, problem_with, serve_command


class Part(msgspec.Struct):
    """The state of one piece in one agent, or of the service."""

    harness: str | None
    kind: Kind
    path: str
    state: InstallState
    detail: str | None = None
    update: str | None = None
    """Why a piece that works should be installed again, such as an upgrade of the agent."""


def inspect(level: str = "user") -> list[Part]:
    """Check each piece of each agent, and the service. A project has only hooks and plugins."""
    plan = FileChanges()
    parts: list[Part] = []
    for agent in AGENTS:
        place = agent.place(level)
        for piece in agent.pieces:
            if level == "user" or piece.kind not in ("otlp", *EXTRAS):
                part = _part(piece, plan, place)
                if piece.kind not in EXTRAS or part.state != "absent":
                    parts.append(part)
    return parts + _service_parts() if level == "user" else parts


def inspect_other_folders() -> list[Part]:
    """Check the hooks that Beacon put in projects, or in a folder that a variable once moved.

    The current project's hooks may be someone else's, so they are reported only if they do harm.
    """
    plan = FileChanges()
    found = [*_installed_elsewhere(plan), *_harmful_in_this_project(plan)]
    return [_part(piece, plan, place) for piece, place in found]


def installed_ports() -> tuple[int, int] | None:
    """Return the gRPC and HTTP ports that `endpoint install` chose."""
    return read_ledger().ports


def repair() -> list[str]:
    """Reinstall the pieces that are broken or out of date, and return a line about each.

    What cannot be repaired, such as settings that do not parse, stays broken in `inspect`.
    """
    done: list[str] = []
    survey = FileChanges()
    usual = [(piece, agent.place()) for agent in AGENTS for piece in agent.pieces]
    for piece, place in [*usual, *_installed_elsewhere(survey)]:
        part = _part(piece, survey, place)
        if part.state == "broken" or part.update:
            done += _change(piece.add, place, part, "Reinstalled")
    for piece, place in _harmful_in_this_project(survey):
        part = _part(piece, survey, place)
        done += _change(piece.remove_harmful, place, part, "Removed the unknown events of")
    for service in filter(problem_with, installed_services()):
        try:
            service.start(service.text(serve_command(installed_ports() or DEFAULT_PORTS)))
            done.append(f"Reinstalled and started the {service.name} service.")
        except BeaconError as error:
            log.failure(f"cannot repair {service.path()}", error)
    return done


def _change(
    edit: Callable[[FileChanges, Place], None], place: Place, part: Part, verb: str
) -> list[str]:
    """Apply one repair, and return a line about it, or none if it failed."""
    plan = FileChanges()
    try:
        edit(plan, place)
        plan.apply()
    except BeaconError as error:
        log.failure(f"cannot repair {part.path}", error)
        return []
    return [" ".join([f"{verb} {place.runtime.title} {part.kind} in {part.path}.", *plan.steps])]


def _part(piece: Piece, plan: FileChanges, place: Place) -> Part:
    part = Part(place.runtime.harness, piece.kind, str(place.folder / piece.file), "broken")
    try:
        part.state, part.detail = piece.check(plan, place)
    except BeaconError as error:
        part.detail = str(error)
    if part.state == "installed" and isinstance(piece, HooksInstaller):
        part.update = piece.update(plan, place)
    return part


def _hook_pieces() -> Iterator[tuple[Agent, HooksInstaller]]:
    return ((a, piece) for a in AGENTS for piece in a.pieces if isinstance(piece, HooksInstaller))


def _installed_elsewhere(plan: FileChanges) -> Iterator[tuple[HooksInstaller, Place]]:
    """Yield the hooks that the ledger records outside the agents' present folders."""
    for agent, piece in _hook_pieces():
        usual, moved = agent.place(), plan.ledger.agent_folders.get(agent.runtime.harness, [])
        for path in map(Path, plan.ledger.files):
            is_claimed = path.name == piece.file and plan.claimed(path, piece.kind) is not None
            if is_claimed and os.path.realpath(path.parent) != os.path.realpath(usual.folder):
                user_folder = path.parent if str(path.parent) in moved else usual.folder
                yield piece, Place(agent.runtime, path.parent, user_folder)


def _harmful_in_this_project(plan: FileChanges) -> Iterator[tuple[HooksInstaller, Place]]:
    """Yield the current project's hooks that do harm, and that the ledger does not record."""
    for agent, piece in _hook_pieces():
        # The current folder may have been deleted, and a project's own file need not parse.
        with suppress(FileNotFoundError, BeaconError):
            place = agent.place("project")
            is_claimed = plan.claimed(place.folder / piece.file, piece.kind) is not None
            is_the_users = os.path.realpath(place.folder) == os.path.realpath(place.user_folder)
            if not (is_claimed or is_the_users) and piece.harm(plan, place):
                yield piece, place


def _service_parts() -> list[Part]:
    problems = {str(service.path()): problem_with(service) for service in installed_services()}
    return [
        Part(None, "service", path, "broken" if problem else "installed", problem)
        for path, problem in problems.items()
    ] or [Part(None, "service", "", "absent")]

"""Reports what is installed and whether it still works, and repairs what does not."""

import msgspec

from ...core import log
from ...core.errors import BeaconError
from ...runtimes.base.settings import Kind
from .agents import AGENTS
from .ledger import read_ledger
from .piece import EXTRAS, CheckResult, InstallState, Piece, Place
from .plan import DEFAULT_PORTS, FileChanges
from .service import installed_services, problem_with, serve_command


class Part(msgspec.Struct):
    """The state of one piece in one agent, or of the service."""

    harness: str | None
    kind: Kind
    path: str
    state: InstallState
    detail: str | None = None


def inspect(level: str = "user") -> list[Part]:
    """Check each piece of each agent, and the service. A project has only hooks and plugins."""
    plan = FileChanges()
    parts: list[Part] = []
    for agent in AGENTS:
        place = agent.place(level)
        for piece in agent.pieces:
            if level == "user" or piece.kind not in ("otlp", *EXTRAS):
                path = str(place.folder / piece.file)
                found = _check(piece, plan, place)
                if piece.kind not in EXTRAS or found[0] != "absent":
                    parts.append(Part(agent.runtime.harness, piece.kind, path, *found))
    return parts + _service_parts() if level == "user" else parts


def installed_ports() -> tuple[int, int] | None:
    """Return the gRPC and HTTP ports that `endpoint install` chose."""
    return read_ledger().ports


def repair() -> list[str]:
    """Reinstall each of Beacon's pieces that is broken, and return a line about each.

    What cannot be repaired, such as settings that do not parse, stays broken in `inspect`.
    """
    done: list[str] = []
    for agent in AGENTS:
        for piece in agent.pieces:
            plan, place = FileChanges(), agent.place()
            try:
                if piece.check(plan, place)[0] == "broken":
                    piece.add(plan, place)
                    plan.apply()
                    what = f"{agent.runtime.title} {piece.kind} in {place.folder / piece.file}"
                    done.append(" ".join([f"Reinstalled {what}.", *plan.steps]))
            except BeaconError as error:
                log.failure(f"cannot repair {place.folder / piece.file}", error)
    for service in filter(problem_with, installed_services()):
        try:
            service.start(service.text(serve_command(installed_ports() or DEFAULT_PORTS)))
            done.append(f"Reinstalled and started the {service.name} service.")
        except BeaconError as error:
            log.failure(f"cannot repair {service.path()}", error)
    return done


def _check(piece: Piece, plan: FileChanges, place: Place) -> CheckResult:
    try:
        return piece.check(plan, place)
    except BeaconError as error:
        return "broken", str(error)


def _service_parts() -> list[Part]:
    problems = {str(service.path()): problem_with(service) for service in installed_services()}
    return [
        Part(None, "service", path, "broken" if problem else "installed", problem)
        for path, problem in problems.items()
    ] or [Part(None, "service", "", "absent")]

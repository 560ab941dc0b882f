"""What is installed, whether it still works, and mending what does not."""

from contextlib import suppress

import msgspec

from ...core.errors import BeaconError
from ...runtimes.base.settings import Kind
from .agents import AGENTS
from .ledger import read_ledger
from .piece import EXTRAS, CheckResult, InstallState, Piece, Place
from .plan import DEFAULT_PORTS, FileChanges
from .service import fault_of, installed_services, serve_command


class Part(msgspec.Struct):
    harness: str | None
    kind: Kind
    path: str
    state: InstallState
    detail: str | None = None


def inspect(level: str = "user") -> list[Part]:
    """Each piece of each agent, and the service. A project has hooks and plugins only."""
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
    """The gRPC and HTTP ports that `endpoint install` chose."""
    return read_ledger().ports


def repair() -> list[str]:
    """Reinstall what is Beacon's and broken; returns a line for each.

    What cannot be mended, such as settings that do not parse, stays broken in `inspect`.
    """
    done: list[str] = []
    for agent in AGENTS:
        for piece in agent.pieces:
            plan, place = FileChanges(), agent.place()
            with suppress(BeaconError):
                if piece.check(plan, place)[0] == "broken":
                    piece.add(plan, place)
                    plan.carry_out()
                    what = f"{agent.runtime.title} {piece.kind} in {place.folder / piece.file}"
                    done.append(" ".join([f"Reinstalled {what}.", *plan.steps]))
    for service in filter(fault_of, installed_services()):
        with suppress(BeaconError):
            service.start(service.text(serve_command(installed_ports() or DEFAULT_PORTS)))
            done.append(f"Reinstalled and started the {service.name} service.")
    return done


def _check(piece: Piece, plan: FileChanges, place: Place) -> CheckResult:
    try:
        return piece.check(plan, place)
    except BeaconError as error:
        return "broken", str(error)


def _service_parts() -> list[Part]:
    faults = {str(service.path()): fault_of(service) for service in installed_services()}
    return [
        Part(None, "service", path, "broken" if fault else "installed", fault)
        for path, fault in faults.items()
    ] or [Part(None, "service", "", "absent")]

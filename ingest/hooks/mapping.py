"""From one spooled payload to events, by the mapper of the agent that sent it."""

from collections.abc import Callable
from datetime import datetime

from ...core.decoding import BAD_DATA, Json, Malformed, as_object, decode
from ...core.event import Item
from ...core.roads import HOOK, PLUGIN, Road
from ...core.runtimes import RUNTIMES
from ...core.tally import Tally
from . import claude, cline, codex, opencode
from .recording import HookRecorder

_MAPPERS: dict[str, tuple[Callable[[HookRecorder, Json], None], Road]] = {
    "claude": (claude.record, HOOK),
    "codex": (codex.record, HOOK),
    "opencode": (opencode.record, PLUGIN),
    "cline": (cline.record, PLUGIN),
}
_HARNESS_OF = {runtime.name: runtime.harness for runtime in RUNTIMES}


def items_of(details: list[str], payload: bytes, received: datetime, tally: Tally) -> list[Item]:
    """A payload is a JSON object, or several on a line each, of which the first set the scene."""
    name = " ".join(details)
    if name not in _MAPPERS:
        raise ValueError(f"no mapper takes the hooks of {name!r}")
    record, road = _MAPPERS[name]
    out = HookRecorder(_HARNESS_OF[name], road, received)
    calls, faults = _calls_in(payload), 0
    for call in calls:
        before = len(out.items)
        try:
            if not call:
                raise Malformed("not a JSON object")
            record(out, call)
        except BAD_DATA as error:
            del out.items[before:]
            faults += 1
            if faults == len(calls):
                raise ValueError(f"not a payload of {name}'s hooks: {error}") from error
    tally.malformed += faults
    tally.dropped += not out.items and not faults
    return out.take()


def _calls_in(payload: bytes) -> list[Json]:
    try:
        return [as_object(decode(payload))]
    except (ValueError, RecursionError):
        lines = payload.decode(errors="replace").split("\n")
        return [as_object(line) for line in lines if line.strip()] or [{}]

"""Turn one spooled hook payload into events, with the mapper of the agent that sent it."""

from datetime import datetime

from ..core import log
from ..core.model.decoding import BAD_DATA, Json, Malformed, as_object, decode
from ..core.model.event import Item
from ..runtimes.base.hook_recorder import HookRecorder
from ..runtimes.base.skip_counts import SkipCounts
from ..runtimes.registry import BY_NAME, part_of


def items_of(
    details: list[str], payload: bytes, received: datetime, skipped: SkipCounts
) -> list[Item]:
    """Return the payload's items. Raise `ValueError` if none of it is usable.

    A payload is one JSON object, or several on a line each. The first ones then give the context,
    such as the session, for those that follow.
    """
    name = " ".join(details)
    if not (name in BY_NAME and (mapper := part_of(BY_NAME[name], "hooks"))):
        raise ValueError(f"no mapper takes the hooks of {name!r}")
    out = HookRecorder(BY_NAME[name].harness, mapper.CHANNEL, received)
    calls, errors = _calls_in(payload), 0
    for call in calls:
        before = len(out.items)
        try:
            if not call:
                raise Malformed("not a JSON object")
            mapper.record(out, call)
        except BAD_DATA as error:
            log.debug("skipped a hook call from %s: wrong shape (%s)", name, type(error).__name__)
            del out.items[before:]
            errors += 1
            if errors == len(calls):
                raise ValueError(f"not a payload of {name}'s hooks: {error}") from error
    skipped.malformed += errors
    skipped.dropped += not out.items and not errors
    return out.take()


def _calls_in(payload: bytes) -> list[Json]:
    try:
        return [as_object(decode(payload))]
    except (ValueError, RecursionError):
        lines = payload.decode(errors="replace").split("\n")
        return [as_object(line) for line in lines if line.strip()] or [{}]

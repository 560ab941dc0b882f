"""Complete the event of a command whose exit code arrives after its call has returned."""

from collections.abc import Generator
from contextlib import contextmanager

import msgspec

from .recorder import Context, Recorder

MAX_RUNNING_COMMANDS = 64


class RunningCommand(msgspec.Struct):
    """The place of a running command's event. It holds no text, so a cursor can keep it."""

    call_id: str
    position: int
    context: Context
    record_hash: int | None


def note_running(
    running: dict[str, RunningCommand], shell_id: str, call_id: str, out: Recorder
) -> None:
    """Remember the place of the event that `out` is about to record."""
    context = msgspec.structs.replace(out.context)
    running[shell_id] = RunningCommand(call_id, out.position, context, out.record_hash)
    if len(running) > MAX_RUNNING_COMMANDS:
        del running[next(iter(running))]


@contextmanager
def recording_again(out: Recorder, command: RunningCommand) -> Generator[None]:
    """Move `out` back to the command's event, so that the new one replaces it in its place."""
    now = out.position, out.context, out.record_hash
    out.position, out.context = command.position, command.context
    out.record_hash = command.record_hash
    try:
        yield
    finally:
        out.position, out.context, out.record_hash = now

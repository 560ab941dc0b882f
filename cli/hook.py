"""The `beacon-hook NAME` program, which puts the payload on stdin into the spool.

It always exits with 0. The agent waits for this program, treats exit code 2 as a refusal, and may
show its output to the model. So it imports almost nothing, parses nothing, and writes nothing to
stdout, unless a session starts while a brief is armed for it.

`beacon-hook NAME auto` is the hook of the automatic handoff. It spools nothing.
"""

import os
import select
import sys
import time

from ..core.fs import spool
from ..core.fs.layout import armed_folder

MAX_BYTES = 32 << 20
MAX_SECONDS = 2.0


def main() -> None:
    try:
        if sys.getfilesystemencoding() != "utf-8":
            from .restart import restart_if_needed

            restart_if_needed()
        name = "".join(sys.argv[1:2]).lower()
        if sys.argv[2:] == ["auto"]:
            from ..handoff.auto.hook import answer

            os.write(1, answer(name, _read_input()).encode())
        else:
            _spool_input(name)
    except Exception as error:
        os.write(2, f"beacon-hook: nothing was recorded: {error}\n".encode(errors="replace"))
    finally:
        # This exits with 0 even after Ctrl-C or with stderr closed, and skips Python's slow
        # shutdown.
        os._exit(0)


def _spool_input(name: str) -> None:
    if not _has_hooks(name):
        from ..runtimes.registry import FOLDERS

        # The released usage line names Cline last.
        names = sorted(filter(_has_hooks, FOLDERS), key=lambda folder: folder == "cline")
        raise ValueError(f"usage: beacon-hook {'|'.join(names)} < PAYLOAD")
    payload = _read_input()
    if not payload or payload.isspace():
        return
    try:
        spool.put(f"hooks {name}", payload)
    finally:
        if b'"SessionStart"' in payload:
            _on_session_start(name, payload)


def _has_hooks(name: str) -> bool:
    """Look for the runtime's mapper on disk, since importing the registry would take too long."""
    beacon = os.path.dirname(os.path.dirname(__file__))
    return name.isidentifier() and os.path.exists(f"{beacon}/runtimes/{name}/hooks.py")


def _on_session_start(name: str, payload: bytes) -> None:
    # These modules are slow to import, so first see whether there is anything for them to do.
    if os.path.isdir(armed_folder()):
        from ..handoff.delivery.claim import deliver

        deliver(name, payload)
    if "BEACON_TERMINAL" in os.environ:
        from ..terminal.session_starts import note_session_start

        note_session_start(name, payload)


def _read_input() -> bytes:
    """Return what arrives on stdin before the deadline, since a caller may never close it."""
    deadline = time.monotonic() + MAX_SECONDS
    chunks: list[bytes] = []
    size = 0
    while (left := deadline - time.monotonic()) > 0 and select.select([0], [], [], left)[0]:
        if not (chunk := os.read(0, 1 << 16)):
            break
        size += len(chunk)
        # The excess is still read, so that the agent does not get a broken pipe.
        if size <= MAX_BYTES:
            chunks.append(chunk)
    if size > MAX_BYTES:
        raise ValueError(f"the payload is over the limit of {MAX_BYTES >> 20} MiB")
    return b"".join(chunks)


if __name__ == "__main__":
    main()

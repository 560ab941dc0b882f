"""A process that has imported Beacon and its libraries, and forks a command for each request.

A request is a number, and so is its answer. FORK comes with four descriptors: a file that holds the
arguments, environment and directory, and the three streams. Its answer is the fork's id. That id,
as a request, is answered with the exit code or RUNNING.
"""

import atexit
import gc
import marshal
import os
import pkgutil
import runpy
import socket
import struct
import sys
import threading
from contextlib import suppress
from importlib import import_module
from itertools import chain

NUMBER = struct.Struct("i")
FORK, RUNNING = 0, 256

_IMPORTED_LATE = """
    cel_expr_python.cel genai_prices pytz rich.cells uvicorn.protocols.http.h11_impl
    uvicorn.protocols.websockets.websockets_sansio_impl watchfiles zstandard
"""
# It takes a second to import, and its client starts it without us.
_LEFT_OUT = "beacon.handoff.mcp.server"
# Importing Polars starts threads, which a fork would not have. So the modules that need it fail.
_NOT_FORKABLE = "polars"


def _modules_of(packages):
    for name in packages:
        yield from (m.name for m in pkgutil.walk_packages(import_module(name).__path__, f"{name}."))


def _warm_up(packages):
    gc.disable()
    # A module that cannot be imported fails again in the command that needs it, where it is seen.
    sys.modules[_NOT_FORKABLE] = None
    with suppress(Exception):
        for name in chain(_IMPORTED_LATE.split(), _modules_of(packages)):
            if name != _LEFT_OUT:
                with suppress(ImportError):
                    import_module(name)
        import_module("genai_prices.data_snapshot").get_snapshot()
    del sys.modules[_NOT_FORKABLE]
    gc.freeze()
    gc.enable()


def _serve(requests):
    """Returns only in a fork, with its request."""
    while True:
        message, descriptors, *_ = socket.recv_fds(requests, NUMBER.size, 4)
        if not message:
            os._exit(0)
        if (pid := NUMBER.unpack(message)[0]) != FORK:
            ended, status = os.waitpid(pid, os.WNOHANG)
            answer = os.waitstatus_to_exitcode(status) if ended else RUNNING
        elif not (answer := os.fork()):
            requests.close()
            with open(descriptors[0], "rb") as command:
                return descriptors[1:], *marshal.loads(command.read())
        for descriptor in descriptors:
            os.close(descriptor)
        requests.send(NUMBER.pack(answer))


def _take_streams(streams):
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(streams[number], number)
        os.close(streams[number])
        old = getattr(sys, name)
        new = open(number, old.mode, -1, old.encoding, old.errors, "\n", closefd=False)  # noqa: SIM115
        new.reconfigure(line_buffering=name == "stderr" or new.isatty())
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)


def _become(streams, arguments, environment, directory, umask):
    _take_streams(streams)
    os.environb.clear()
    os.environb.update(environment)
    os.chdir(directory)
    os.umask(umask)
    sys.argv = [os.fsdecode(argument) for argument in arguments]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        if isinstance(stop.code, int) and threading.active_count() == 1:
            _exit_without_teardown(stop.code)
        raise


def _exit_without_teardown(code):
    """Freeing the parent's modules would copy every page, which costs more than most commands."""
    atexit._run_exitfuncs()
    with suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


if __name__ == "__main__":
    _warm_up(sys.argv[2:])
    _become(*_serve(socket.socket(fileno=int(sys.argv[1]))))

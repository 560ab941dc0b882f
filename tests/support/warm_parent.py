"""A process that has imported the slow libraries, and forks a command for each request.

A request is a number, and so is its answer. FORK comes with four descriptors: a file that holds the
arguments, environment and directory, and the three streams. Its answer is the fork's id. That id,
as a request, is answered with the exit code or RUNNING. None of Beacon's own modules is imported
before the fork.
"""

import atexit
import gc
import marshal
import os
import runpy
import socket
import struct
import sys
import threading
from contextlib import suppress
from importlib import import_module

NUMBER = struct.Struct("i")
FORK, RUNNING = 0, 256

_LIBRARIES = """
    asyncio cel_expr_python.cel click concurrent.futures.thread csv duckdb genai_prices
    google.protobuf.json_format grpc http.client importlib.metadata importlib.resources jinja2
    msgspec opentelemetry.proto.collector.logs.v1.logs_service_pb2 plistlib psutil pytz re2
    rich.cells secrets sqlite3 starlette.applications starlette.staticfiles tarfile tomlkit tomllib
    urllib.request uvicorn uvicorn.protocols.http.auto uvicorn.protocols.websockets.auto
    watchfiles webbrowser yaml zstandard
"""


def _warm_up():
    gc.disable()
    for name in _LIBRARIES.split():
        import_module(name)
    import_module("genai_prices.data_snapshot").get_snapshot()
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
    _warm_up()
    _become(*_serve(socket.socket(fileno=int(sys.argv[1]))))

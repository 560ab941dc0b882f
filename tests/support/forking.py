"""Start `beacon` as a fork of a warm process, where that cannot be told from starting it anew."""

import atexit
import marshal
import math
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from functools import cache
from pathlib import Path

from tests.package.project import PACKAGES
from tests.support import warm_parent
from tests.support.warm_parent import FORK, NUMBER, RUNNING

_SCRIPT = Path(sys.executable).with_name("beacon")
_FORKABLE_OPTIONS = {"stdin", "stdout", "stderr", "cwd", "text", "encoding", "errors", "bufsize"}
# Python, the C library or gRPC reads these as it loads, so a fork would miss them.
_START_UP_VARIABLES = ("PYTHON", "LANG", "LC_", "TZ", "LD_", "MALLOC_", "GRPC_", "PROTOCOL_BUFFERS")
_PARENT_VARIABLES = {"LANG": "C.UTF-8"}
_asking = threading.Lock()

# The system libraries of macOS do not survive a fork without an exec.
enabled = sys.platform == "linux"


def start_beacon(arguments, env, *, fork=True, **options):
    """A `Popen` of the `beacon` on the PATH in `env`."""
    script = shutil.which("beacon", path=env.get("PATH"))
    start_up = {name: env[name] for name in env if name.startswith(_START_UP_VARIABLES)}
    if (
        fork
        and enabled
        and script
        and _SCRIPT.samefile(script)
        and start_up == _PARENT_VARIABLES
        and options.keys() <= _FORKABLE_OPTIONS
    ):
        return _Fork([script, *arguments], env=env, **options)
    return subprocess.Popen(["beacon", *arguments], env=env, **options)


@cache
def _parent():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    packages = [f"beacon.{package}" for package in PACKAGES]
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", warm_parent.__file__, str(theirs.fileno()), *packages],
            env={"HOME": os.devnull, **_PARENT_VARIABLES},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def _ask(number, descriptors=()):
    with _asking:
        socket.send_fds(_parent(), [NUMBER.pack(number)], descriptors)
        return NUMBER.unpack(_parent().recv(NUMBER.size))[0]


class _Fork(subprocess.Popen):
    """`Popen` makes the pipes and talks through them; only the start and the wait differ."""

    def __init__(self, arguments, env, cwd=None, **options):
        umask = int(Path("/proc/self/status").read_text().partition("Umask:")[2].split()[0], 8)
        self._request = (
            [os.fsencode(argument) for argument in arguments],
            {os.fsencode(name): os.fsencode(value) for name, value in env.items()},
            os.path.abspath(cwd or "."),
            umask,
        )
        super().__init__(arguments, **options)

    def _execute_child(self, *given):
        pipes = given[10:16]
        theirs = (pipes[0], pipes[3], pipes[5])
        streams = [number if pipe == -1 else pipe for number, pipe in enumerate(theirs)]
        with tempfile.TemporaryFile() as command:
            marshal.dump(self._request, command)
            command.seek(0)
            self.pid = _ask(FORK, [command.fileno(), *streams])
        self._close_pipe_fds(*pipes)

    def poll(self):
        with self._waitpid_lock:
            if self.returncode is None and (code := _ask(self.pid)) != RUNNING:
                self.returncode = code
        return self.returncode

    def wait(self, timeout=None):
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(0.005)
        return self.returncode

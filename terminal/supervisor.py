"""Runs a terminal's program, and outlives it in order to end every process that it started.

This script is the first process in the terminal. It talks with the server over the socket that its
argument names. It receives the program as a line of JSON, and then one byte for each signal to pass
on. It sends lines of JSON. When the socket closes, as it does when the server is killed, the
terminal ends.
"""

import ctypes
import json
import os
import select
import signal
import socket
import subprocess
import sys
import termios
import time
from contextlib import suppress
from typing import Any

import psutil

_GRACE_SECONDS = 2
_PR_SET_CHILD_SUBREAPER = 36
_FOR_THE_WHOLE_JOB = (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGCONT)


class _Supervisor:
    def __init__(self, server: socket.socket) -> None:
        self._server = server
        self._code: int | None = None
        self._wakeups, waker = os.pipe()
        os.set_blocking(waker, False)
        signal.set_wakeup_fd(waker)
        for number in (signal.SIGCHLD, signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, lambda _number, _frame: None)
        if sys.platform == "linux":
            # A daemon that leaves its parent then becomes our child, and can still be found.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def run(self, program: dict[str, Any]) -> None:
        if program["tty_modes"]:
            with suppress(termios.error, TypeError):
                termios.tcsetattr(0, termios.TCSANOW, program["tty_modes"])
        try:
            self._child = subprocess.Popen(
                program["argv"],
                cwd=program["directory"],
                env=program["environment"],
                umask=program["umask"],
                preexec_fn=_become_the_foreground_job,
            )
        except (OSError, ValueError) as error:
            self._notify_server(
                type="failed", reason=getattr(error, "strerror", None) or str(error)
            )
            return
        self._notify_server(type="started", pid=self._child.pid)
        try:
            self._relay()
        finally:
            self._end_everything()
        with suppress(termios.error):
            termios.tcdrain(1)
        self._notify_server(type="exit", code=self._code)

    def _relay(self) -> None:
        """Pass the server's signals on, until the program exits or the terminal must end."""
        while self._code is None:
            ready = select.select([self._server.fileno(), self._wakeups], [], [])[0]
            if self._wakeups in ready and set(os.read(self._wakeups, 4096)) != {signal.SIGCHLD}:
                return
            if self._server.fileno() in ready:
                if not (numbers := self._server.recv(64)):
                    return
                for number in numbers:
                    send = os.killpg if number in _FOR_THE_WHOLE_JOB else os.kill
                    with suppress(OSError):
                        send(self._child.pid, number)
            self._reap()

    def _reap(self) -> None:
        """Collect the children that have ended, and note if the program stopped or exited."""
        with suppress(ChildProcessError):
            while (found := os.waitpid(-1, os.WNOHANG | os.WUNTRACED))[0]:
                if found[0] == self._child.pid and os.WIFSTOPPED(found[1]):
                    self._notify_server(type="stopped")
                elif found[0] == self._child.pid:
                    self._code = self._child.returncode = os.waitstatus_to_exitcode(found[1])

    def _end_everything(self) -> None:
        """End every process, first as a closing terminal would, so an agent can save its work."""
        asked: set[psutil.Process] = set()
        deadline = time.monotonic() + _GRACE_SECONDS
        # Killing has a time limit too, since another user's process cannot be killed.
        while (left := _still_running(asked)) and time.monotonic() < deadline + _GRACE_SECONDS:
            for process in left:
                with suppress(psutil.Error):
                    if time.monotonic() > deadline:
                        process.kill()
                    elif process not in asked:
                        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGCONT):
                            process.send_signal(number)
            asked |= left
            time.sleep(0.02)
            self._reap()
        self._reap()

    def _notify_server(self, **notice: object) -> None:
        with suppress(OSError):
            self._server.sendall(f"{json.dumps(notice)}\n".encode())


def _become_the_foreground_job() -> None:
    """Give the program a job of its own, as a shell does, so that Ctrl-Z can stop it."""
    os.setpgid(0, 0)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    os.tcsetpgrp(0, os.getpid())
    for number in (*_FOR_THE_WHOLE_JOB, signal.SIGTTOU, signal.SIGTTIN):
        signal.signal(number, signal.SIG_DFL)


def _still_running(known: set[psutil.Process]) -> set[psutil.Process]:
    """Return the live processes among `known`, our descendants and this terminal's session."""
    found = {*known, *psutil.Process().children(recursive=True)}
    for pid in set(psutil.pids()) - {0, os.getpid()}:
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == os.getpid():
                found.add(psutil.Process(pid))
    return set(filter(_is_alive, found))


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def main() -> None:
    server = socket.socket(fileno=int(sys.argv[1]))
    server.set_inheritable(False)
    # The server sends no signal before it hears "started", so this cannot read too far.
    with server.makefile("rb") as lines, suppress(ConnectionError):
        if line := lines.readline():
            _Supervisor(server).run(json.loads(line))


if __name__ == "__main__":
    main()

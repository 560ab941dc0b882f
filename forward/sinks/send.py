"""Sends one alert to one sink."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from ...core.config.destinations import CommandSink, DesktopSink, FileSink, Sink, WebhookSink
from ...core.errors import BeaconError
from ...core.fs.files import expanded, private_folder
from ...core.fs.layout import beacon_home
from ...core.model.finding import Finding
from ...core.model.text import to_json
from ..appending import appending
from ..headers import headers_in_file, headers_in_variable
from .errors import Refused, TimedOut, Undelivered, cause
from .messages import DESKTOP_COMMANDS, slack_message

_NATIVE_NOTIFIER = "osascript" if sys.platform == "darwin" else "notify-send"


def describe(number: int, sink: Sink) -> str:
    """Return the name by which messages refer to the sink. It holds no secret."""
    match sink:
        case WebhookSink():
            return f"sink {number} (webhook at {urlsplit(sink.url).netloc})"
        case FileSink():
            return f"sink {number} (file {sink.path})"
        case _:
            return f"sink {number} ({sink.__struct_config__.tag})"


def send(sink: Sink, alert: Finding, deadline: float) -> None:
    """Send the alert, and return only if the sink has accepted it."""
    match sink:
        case WebhookSink():
            from .webhook import post

            body = slack_message(alert) if sink.format == "slack" else alert
            post(sink.url, headers_of(sink), _line(body), deadline)
        case CommandSink():
            _run([os.path.expanduser(sink.argv[0]), *sink.argv[1:]], _line(alert), deadline)
        case FileSink():
            _append(beacon_home() / expanded(sink.path), _line(alert))
        case DesktopSink():
            _notify(alert, deadline)


def headers_of(sink: WebhookSink) -> dict[str, str]:
    """Return the config's headers, then the variable's, then the file's. A later one wins.

    They are read for each message, so a token can be renewed at any time.
    """
    headers = dict(sink.headers)
    if sink.headers_env:
        headers |= headers_in_variable(sink.headers_env)
    if sink.headers_file:
        path = beacon_home() / expanded(sink.headers_file)
        if not (in_file := headers_in_file(path)):
            raise BeaconError(f"{path} has no header, so nothing is sent. Add `Name: value` to it.")
        headers |= in_file
    return headers


def _line(value: object) -> bytes:
    return f"{to_json(value)}\n".encode()


def _run(argv: Sequence[str], given: bytes, deadline: float) -> None:
    """Run the program with `given` as its input, and kill it at the deadline."""
    # The input is a file, since a child that the program leaves behind could hold a pipe open.
    with tempfile.TemporaryFile(dir=private_folder(beacon_home())) as stdin:
        stdin.write(given)
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                argv,
                stdin=stdin,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=beacon_home(),
                start_new_session=True,
            )
        except OSError as error:
            raise Undelivered(f"cannot start the program: {cause(error)}") from None
    try:
        code = process.wait(deadline - time.monotonic())
    except subprocess.TimeoutExpired:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        raise TimedOut from None
    if code:
        ending = f"exited with code {code}" if code > 0 else f"was ended by signal {-code}"
        raise Refused(f"the program {ending}")


def _append(path: Path, line: bytes) -> None:
    private_folder(path.parent)
    with appending(path) as file:
        file.write(line)


def _notify(alert: Finding, deadline: float) -> None:
    """Show a desktop notification, preferably with this system's own program."""
    programs = sorted(DESKTOP_COMMANDS, key=lambda name: name != _NATIVE_NOTIFIER)
    for name in programs:
        if program := shutil.which(name):
            return _run([os.path.abspath(program), *DESKTOP_COMMANDS[name](alert)], b"", deadline)
    raise Undelivered(f"{_NATIVE_NOTIFIER} is not on PATH")

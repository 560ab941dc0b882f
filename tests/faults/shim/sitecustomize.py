"""Loaded into the Beacon under test, to make a fault happen at a chosen step of its work.

A step changes a file, runs a statement, starts a process or opens a connection. FAULT_PLAN holds a
`Plan` as JSON. Workers count no steps, but share the clock and the watch on sources.
"""

import io
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime

PLAN = json.loads(os.environ["FAULT_PLAN"])
CHANGES = ("os.rename", "os.remove", "os.mkdir", "os.chmod", "os.utime", "os.link", "os.symlink")
CONTACTS = ("subprocess.Popen", "socket.connect")
JOURNAL = os.open(PLAN["journal"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
IS_FIRST = os.getppid() == PLAN["parent"]
numbers = itertools.count()
acting = threading.local()


def note(**entry):
    os.write(JOURNAL, json.dumps(entry | {"at": time.monotonic()}).encode() + b"\n")


def strike(place, path=""):
    acting.now = True
    note(struck=place)
    if not PLAN["shell"]:
        os.kill(os.getpid(), signal.SIGKILL)
    plain = {"PATH": os.environ["PATH"], "FILE": path}
    subprocess.run(PLAN["shell"], shell=True, env=plain, check=True)
    acting.now = False


def watch_system(event, args):
    is_write = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write or event in CHANGES or event in CONTACTS:
        count_step(f"{event} {args[1] if event in ('os.rename', 'socket.connect') else args[0]}")


def watch_statements():
    from beacon.store.database import Database

    def counted(database, sql, /, **parameters):
        if sql.split()[0] not in ("SELECT", "FROM", "DESCRIBE"):
            count_step(" ".join(sql.split())[:40])
        return run(database, sql, **parameters)

    run, Database.run = Database.run, counted


def count_step(place):
    if "__pycache__" in place or getattr(acting, "now", False):
        return
    note(step=place)
    if next(numbers) == PLAN["step"]:
        if PLAN["delay"]:
            timer = threading.Timer(PLAN["delay"], strike, [f"after {place}"])
            timer.daemon = True
            timer.start()
        else:
            strike(f"before {place}")


def on_reading(path, offset):
    """Each source is struck once, by whichever process reads it."""
    if path in PLAN["sources"] and offset >= PLAN["sources"][path]:
        del PLAN["sources"][path]
        strike(f"at byte {offset} of {path}", path)


def watch_opening(event, args):
    if event == "open" and isinstance(args[0], str | os.PathLike):
        on_reading(os.fspath(args[0]), 0)


class WatchedFile(io.FileIO):
    def readinto(self, buffer):
        on_reading(self.name, self.tell())
        # A short read is always allowed, and gives a small file a middle too.
        return super().readinto(memoryview(buffer)[:2048])


def shift_clock():
    from beacon.core.model import times

    true_ns = time.time_ns
    offset = os.open(PLAN["clock"], os.O_RDONLY)
    time.time_ns = lambda: true_ns() + int(os.pread(offset, 20, 0)) * 10**9
    time.time = lambda: time.time_ns() / 1e9
    times.now = lambda: datetime.fromtimestamp(time.time(), UTC)


if PLAN["clock"]:
    shift_clock()
if PLAN["stopped_at"]:
    time.time_ns = lambda: PLAN["stopped_at"]
if PLAN["sources"]:
    io.FileIO = WatchedFile
    sys.addaudithook(watch_opening)
if IS_FIRST:
    if not sys.argv[0].endswith("beacon-hook"):
        watch_statements()
    sys.addaudithook(watch_system)

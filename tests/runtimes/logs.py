"""For the runtimes that keep one growing file to a session."""

import json
import shutil

from beacon.runtimes.names import runtime_named
from beacon.runtimes.registry import reader_of
from tests.runtimes.reading import FIXTURES, Reading


def lay(home, folder):
    shutil.copytree(FIXTURES / "recorded" / folder, home.path / folder)


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def read(name, reading=None):
    runtime, problems = runtime_named(name), []
    found = list(reader_of(runtime).discover(runtime.harness, runtime.root(), problems))
    assert found
    assert problems == []
    return (reading or Reading()).again(*found)


def read_line_by_line(name, path):
    reading, lines = Reading(), path.read_bytes().splitlines(keepends=True)
    for count in range(len(lines) + 1):
        path.write_bytes(b"".join(lines[:count]))
        read(name, reading)
    return reading

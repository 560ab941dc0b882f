"""The readers as targets. An input's files are laid in a folder, which is then found and read.

A name such as `state.db#messages` holds that table's rows as JSON, and `….zst#plain` is packed
when it is laid. With no `#`, the bytes are laid as they are.
"""

import json
import re
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from zlib import crc32

import zstandard

from beacon.core.model.event import Event
from beacon.runtimes.base.reader import NotUtf8, Progress
from beacon.runtimes.names import runtime_named
from beacon.runtimes.registry import reader_of
from beacon.sync.listing import updated_at
from tests.fuzz.canaries import CANARY, canary_for
from tests.fuzz.storable import require_storable

_PACKED = (".db", ".zst")


def check(name, files, *, stores):
    # A file that was saved as UTF-16 is meant to fail as a whole.
    with suppress(NotUtf8):
        _check(name, files, stores=stores)


def _check(name, files, *, stores):
    runtime, root = runtime_named(name), Path.home() / "fuzzed"
    if any(file.endswith(_PACKED) for file in files):
        # A damaged container may fail as a whole, and only in its library's own words.
        with suppress(sqlite3.DatabaseError, zstandard.ZstdError, FileNotFoundError):
            _lay(root, files)
            require_storable(_read(runtime, root, {}, []), stores=stores)
        return
    canaries = {file: canary_for(name, file, content) for file, content in files.items()}
    states, problems, items = {}, [], []
    if (share := crc32(b"".join(files.values())) % 40) < 10:
        _lay(root, {file: data[: len(data) * share // 10] for file, data in files.items()})
        items += _read(runtime, root, states, [])
    _lay(root, {file: content + canaries[file] for file, content in files.items()})
    items += _read(runtime, root, states, problems)
    assert not problems, "a record cost its whole store"
    if any(canaries.values()):
        prompts = (item.prompt_text for item in items if isinstance(item, Event))
        assert CANARY in prompts, "a record cost the good one after it"
    require_storable(items, stores=stores)


def _read(runtime, root, states, problems):
    reader, items = reader_of(runtime), []
    for source in reader.discover(runtime.harness, root, problems):
        progress = Progress(*states.get(source.key, ()))
        items += reader.read(source, progress)
        states[source.key] = (progress.state, progress.records)
        reader.last_activity(source), updated_at(source)
        list(reader.glance(source))
    return items


def _lay(root, files):
    shutil.rmtree(root, ignore_errors=True)
    for name, content in files.items():
        file, _, part = name.partition("#")
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        if part and file.endswith(".db"):
            _lay_table(root / file, part, content)
        else:
            (root / file).write_bytes(zstandard.compress(content) if part else content)


def _lay_table(path, table, content):
    """Its columns have no types, so that any value can be in any of them."""
    rows = []
    for line in content.splitlines():
        with suppress(ValueError, RecursionError, AttributeError):
            rows.append({key: _cell(value) for key, value in json.loads(line).items()})
    names = {key for row in rows for key in row if re.fullmatch("(?!rowid)[a-z_]+", key)}
    names = sorted(names | {"id"})
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute(f"CREATE TABLE {table} ({', '.join(map(json.dumps, names))})")
        insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})"
        database.executemany(insert, [list(map(row.get, names)) for row in rows])


def _cell(value):
    """Text that is not Unicode becomes a blob."""
    if isinstance(value, dict | list):
        return json.dumps(value)
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        return value.encode(errors="surrogatepass")
    return float(str(value)) if isinstance(value, int) and abs(value) >= 2**63 else value

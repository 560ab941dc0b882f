"""Where the readers' fuzzing starts: pieces of the recordings, and layouts that they lack."""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import zstandard

from beacon.runtimes.names import runtime_named
from beacon.runtimes.registry import reader_of
from tests.runtimes.reading import FIXTURES, FORMATS, busy, new_session
from tests.support.recordings import RECORDED

_WINDOW = 10
_FAR_COMPANIONS = ("taskHistory.json", ".project_root")


def seeds(name):
    runtime = runtime_named(name)
    root = RECORDED / runtime.default_root.removeprefix("." * (name in ("claude", "codex")))
    sources = {Path(s.path) for s in reader_of(runtime).discover(runtime.harness, root, [])}
    others = sorted(path for path in root.rglob("*") if path.is_file() and path not in sources)
    for path in sorted(sources):
        file, content = str(path.relative_to(root)), path.read_bytes()
        beside = {
            str(other.relative_to(root)): other.read_bytes()
            for other in others
            if other.parent in path.parents or other.name in _FAR_COMPANIONS or "storage" in file
        }
        if path.suffix == ".db":
            yield {file: content}
            yield from _sessions_in(path)
        elif path.suffix == ".zst":
            yield {file: content}
            yield {f"{file}#plain": zstandard.ZstdDecompressor().stream_reader(content).read()}
        else:
            pieces = _windows(content) if path.suffix == ".jsonl" else [content]
            yield from ({file: piece} | beside for piece in pieces)
    for path in sorted((FIXTURES / "live").glob(f"{name}-*.jsonl")):
        yield from ({f"sessions/{path.name}": piece} for piece in _windows(path.read_bytes()))
    yield from _UNRECORDED.get(name, list)()


def _windows(content):
    """Small inputs run quickly. Each keeps the first line, which is most often a header."""
    header, *lines = content.splitlines(keepends=True)
    for start in range(0, len(lines) + 1, _WINDOW - 2):
        yield header + b"".join(lines[start : start + _WINDOW])


def _lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()


def _sessions_in(path):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        database.row_factory = sqlite3.Row
        tables = {
            table: list(map(dict, database.execute(f"SELECT * FROM {table}")))
            for (table,) in database.execute("SELECT name FROM sqlite_master").fetchall()
            if table in ("session", "sessions", "message", "messages", "part", "session_message")
        }
    for header in tables.get("session") or tables["sessions"]:
        yield {
            f"{path.name}#{table}": _lines(
                *(row for row in rows if row.get("session_id", row["id"]) == header["id"])
            )
            for table, rows in tables.items()
        }


def _families(*kinds):
    for kind in kinds:
        for relative in ("fork", "subagent", "rewind") if kind != "bare" else (None,):
            with tempfile.TemporaryDirectory() as folder:
                parent = new_session(Path(folder), kind).prompt("One").command("ls").reply().save()
                given = {"fork": ["s2"], "subagent": ["s2", "Count"]}.get(relative, [])
                busy(getattr(parent, relative)(*given) if relative else parent).save()
                root = Path(folder, ".claude/projects" if kind == "claude" else ".codex")
                files = sorted(path for path in root.rglob("*") if path.is_file())
                yield {str(path.relative_to(root)): path.read_bytes() for path in files}


def _gemini():
    asked = {"id": "m1", "type": "user", "content": "Go", "timestamp": "2026-12-25T06:00:00Z"}
    call = {"id": "c", "name": "write_file", "args": {"file_path": "a"}, "status": "success"}
    reply = {"id": "m2", "type": "gemini", "tokens": {"input": 9}, "toolCalls": [call]}
    header = {"sessionId": "g1", "lastUpdated": asked["timestamp"]}
    yield {"tmp/shop/chats/s.json": _lines({**header, "messages": [asked, reply]})}
    changes = ({"$patch": {"updates": [reply]}}, {"$set": {"messages": [asked]}})
    yield {"tmp/shop/chats/g0/s.jsonl": _lines(header, asked, reply, *changes, {"$rewindTo": "m2"})}


def _opencode():
    state = {"status": "completed", "input": {"command": "make"}, "structured": {"exit": 2}}
    tool = {"type": "tool", "id": "c1", "name": "shell", "state": state}
    messages = {
        "user": {"text": "Build it"},
        "assistant": {"model": {"id": "m"}, "tokens": {"input": 7}, "content": [tool]},
        "shell": {"command": "ls", "output": "a", "exit": 0},
        "compaction": {"summary": "So far"},
    }
    rows = (
        {"id": kind, "session_id": "s", "type": kind, "seq": n, "time_created": n, "data": data}
        for n, (kind, data) in enumerate(messages.items())
    )
    header = {"id": "s", "title": "T", "time_updated": 1, "revert": {"messageID": "shell"}}
    yield {
        "opencode.db#session": b"",
        "opencode.db#session_v2": _lines(header),
        "opencode.db#session_message": _lines(*rows),
    }


_UNRECORDED = {
    "claude": lambda: _families("claude"),
    "codex": lambda: _families(*FORMATS[1:]),
    "gemini": _gemini,
    "opencode": _opencode,
}

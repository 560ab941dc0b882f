"""Log records a second from OTLP into the store, and a hook call against Observer's."""

import http.client
import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

import psutil
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

from .. import report
from ..programs import BEACON, OBSERVER, query
from ..workspace import MEGABYTE, WORK, BenchError, Options, progress
from .scale import peak_bytes

PEERS = (OBSERVER,)

_HOOK = replace(BEACON, executable_pattern="bin/beacon-hook")
_SERVE = (
    "endpoint",
    "serve",
    "--no-sync",
    "--no-dashboard",
    "--otlp-grpc-port",
    "0",
    "--otlp-http-port",
    "0",
)
_RECORDS_PER_MEGABYTE = 1500
_BATCH = 500
_WAITING = 100_000
_LEAST_RATE = 15_000
_TIMEOUT_SECONDS = 300
# A command's record also gives a `tool.invoked`.
_COUNT_RECORDS = """SELECT count(*) AS n FROM events
    WHERE action IN ('prompt.submitted', 'token.usage', 'command.executed')"""
_SLOT = "########"
"""A placeholder for a request's number, of the same length so that encoded lengths hold."""


def run(options: Options) -> Iterator[report.Row]:
    home = WORK / "live"
    for measure in (_hook_calls, _with_a_backlog, _throughput):
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        yield from measure(home, options)
    shutil.rmtree(home)


def _throughput(home: Path, options: Options) -> Iterator[report.Row]:
    requests = options.megabytes * _RECORDS_PER_MEGABYTE // _BATCH
    sent, template = requests * _BATCH, _request()
    progress(f"sending {sent:,} log records")
    with ThreadPoolExecutor(1) as pool, BEACON.started(home, *_SERVE) as server:
        port = server.stdout and re.search(r"HTTP port (\d+)", server.stdout.readline())
        if not port:
            raise BenchError(f"the server did not start. {BEACON.finish(server)}")
        sending = pool.submit(_seconds_to_store, int(port[1]), template, requests)
        peak = peak_bytes(psutil.Process(server.pid), sending)
        rate = sent / sending.result()
    yield report.Row(
        f"{sent:,} log records into the store",
        f"{rate:,.0f} a second",
        target=f">= {_LEAST_RATE:,}",
        met=rate >= _LEAST_RATE,
    )
    yield report.figure("Peak memory, workers included", peak / MEGABYTE, "MB", at_most=600)
    stored = query(home, _COUNT_RECORDS)[0]["n"]
    yield report.Row("Records stored", f"{stored:,}", target=f"{sent:,}", met=stored == sent)


def _seconds_to_store(port: int, template: bytes, requests: int) -> float:
    """Time from the first request until the round that stored the last has run its rules."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:

        def ask(method: str, path: str, body: bytes | None = None) -> bytes:
            connection.request(method, path, body, {"Content-Type": "application/x-protobuf"})
            response = connection.getresponse()
            if response.status != 200:
                raise BenchError(f"{path} answered {response.status}: {response.read()!r}")
            return response.read()

        start = time.perf_counter()
        for number in range(requests):
            ask("POST", "/v1/logs", template.replace(_SLOT.encode(), b"%08d" % number))
        while time.perf_counter() - start < _TIMEOUT_SECONDS:
            health = json.loads(ask("GET", "/healthz"))
            if not health["queue_depth"] and health["last_commit"]:
                return time.perf_counter() - start
            time.sleep(0.1)
    raise BenchError(f"the spool was not drained in {_TIMEOUT_SECONDS} s.")


def _request() -> bytes:
    """Build a Claude Code session: of ten records, one is a prompt, five usage, four commands."""
    request = LogsData()
    group = request.resource_logs.add()
    group.resource.attributes.add(key="service.name").value.string_value = "claude-code"
    records = group.scope_logs.add().log_records
    for number in range(_BATCH):
        name, own = _event(number)
        record = records.add(time_unix_nano=(1_790_000_000 + number) * 10**9)
        record.body.string_value = f"claude_code.{name}"
        common = {
            "user.id": "3a" * 32,
            "session.id": f"{_SLOT}-4cb9-434f-983c-76825b2b6414",
            "terminal.type": "xterm-256color",
            "event.name": name,
            "event.sequence": number,
            "prompt.id": f"{_SLOT}-6e81-4835-a585-{number // 10:012d}",
        }
        for key, value in (common | own).items():
            if isinstance(value, int):
                record.attributes.add(key=key).value.int_value = value
            else:
                record.attributes.add(key=key).value.string_value = value
    return request.SerializeToString()


def _event(number: int) -> tuple[str, dict[str, str | int]]:
    if number % 10 == 0:
        return "user_prompt", {"prompt": f"Fix test {number} of the cart in {_SLOT}, then lint."}
    if number % 2:
        return "api_request", {
            "model": "claude-sonnet-4-5",
            "input_tokens": 28 + number,
            "output_tokens": 76,
            "cache_read_tokens": 10_800,
            "cache_creation_tokens": 254,
            "duration_ms": 98,
            "request_id": f"req_{_SLOT}{number}",
        }
    command = f"pytest tests/test_cart_{_SLOT}.py -k case_{number}"
    return "tool_result", {
        "tool_name": "Bash",
        "tool_use_id": f"toolu_{_SLOT}{number}",
        "success": "true",
        "duration_ms": "178",
        "tool_parameters": json.dumps({"bash_command": "pytest", "full_command": command}),
        "tool_input": json.dumps({"command": command, "description": "Run the tests"}),
    }


def _hook_calls(home: Path, options: Options) -> Iterator[report.Row]:
    progress("hook calls")
    ours: list[float] = []
    theirs: list[float] = []
    calls = 4 * options.runs + 1
    for number in range(calls):
        payload = {
            "session_id": "11b4dbff-4cb9-434f-983c-76825b2b6414",
            "transcript_path": str(home / "transcript.jsonl"),
            "cwd": str(home),
            "prompt_id": f"3f86096d-7f40-4bb9-a829-{number:012d}",
            "hook_event_name": "UserPromptSubmit",
            "prompt": f"Add discount {number} to the cart.",
        }
        stdin = json.dumps(payload)
        ours.append(_HOOK.seconds(home, "claude", stdin=stdin))
        if options.peers:
            arguments = ("hook", "claude-code", "user-prompt-submit")
            theirs.append(OBSERVER.seconds(home, *arguments, stdin=stdin))
    # The first call of each makes its folders, and Observer's its database.
    against = (OBSERVER.name, median(theirs[1:])) if theirs else None
    yield report.ratio("A prompt hook", median(ours[1:]), "s", against, at_most=0.5)
    BEACON.run(home, "sync")
    stored = query(home, "SELECT count(prompt_text) AS n FROM events")[0]["n"]
    yield report.Row("Its prompts stored", str(stored), target=str(calls), met=stored == calls)


def _with_a_backlog(folder: Path, options: Options) -> Iterator[report.Row]:
    progress(f"hook calls with {_WAITING:,} payloads waiting")
    spools = {n: folder / str(n) / BEACON.data_folder / "endpoint/spool" for n in (0, _WAITING)}
    for count, spool in spools.items():
        spool.mkdir(parents=True)
        for number in range(count):
            (spool / f"{number:020d}-00000000-0.payload").touch()
    # Otherwise a hook's flush would wait for those files.
    os.sync()
    calls = 8 * options.runs + 1
    seconds: dict[int, list[float]] = {count: [] for count in spools}
    for _ in range(calls):
        for count, times in seconds.items():
            times.append(_HOOK.seconds(folder / str(count), "claude", stdin="{}"))
    against = "none waiting", median(seconds[0])
    measure = f"A hook, with {_WAITING:,} payloads waiting"
    yield report.ratio(measure, median(seconds[_WAITING]), "s", against, at_most=1.2)
    added = len(os.listdir(spools[_WAITING])) - _WAITING
    yield report.Row("Its payloads spooled", str(added), target=str(calls), met=added == calls)

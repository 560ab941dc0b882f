"""Checks that briefs keep the facts of a history's probe sessions, and none of its secrets."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from .history.claude import ClaudeSession
from .history.codex import CodexScriptSession
from .history.writer import LAST_DAY, History

Json = dict[str, Any]
Run = Callable[..., str]
"""`run(home, *arguments)` runs `beacon` in that home, and returns what it printed."""

_CARRIES = ("metadata", "distilled", "distilled_tail", "full", "full_cache")
_MAX_BYTES = 48 * 1024
_SECTION_OF = {
    "mission": "Where it stood",
    "constraint": "Requests",
    "failing_command": "Open work",
    "failing_test": "Open work",
    "changed_file": "Files changed",
    "latest_request": "Where it stood",
}


def brief_differences(history: Path, truth: Json, run: Run) -> Iterator[str]:
    """Return a line for each way in which briefs differ from `truth`. `history` is only read."""
    if not truth["probes"] or not truth["secrets"]:
        yield "the history has no probes or no secrets, so nothing was checked"
    wanted = {fact["session_id"] for fact in (*truth["probes"], *truth["secrets"])}
    with tempfile.TemporaryDirectory(prefix="beacon-probes-") as folder:
        home = Path(folder)
        for path in (session["path"] for session in truth["sessions"] if session["id"] in wanted):
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(history / path, home / path)
        last_hops = _continue_twice(home, truth["probes"])
        yield from _check(home, truth, last_hops, run, "session_store")
        run(home, "sync")
        for transcript in list(home.glob(".c*/**/*.jsonl")):
            transcript.unlink()
        yield from _check(home, truth, last_hops, run, "runtime_log")


def sections_of(brief: str) -> dict[str, str]:
    """Split a brief at its `##` headings, ignoring those inside a code fence."""
    sections: dict[str, str] = {}
    title = fence = ""
    for line in brief.split("\n"):
        ticks = re.match(r" {0,3}(`{3,})([^`]*)$", line)
        if ticks and not fence:
            fence = ticks[1]
        elif ticks and len(ticks[1]) >= len(fence) and not ticks[2].strip():
            fence = ""
        if line.startswith("## ") and not fence:
            title = line.removeprefix("## ")
        else:
            sections[title] = f"{sections.get(title, '')}{line}\n"
    return sections


def _continue_twice(home: Path, probes: list[Json]) -> dict[str, str]:
    """Write two linked sessions after each probe, and return the id of each second one."""
    writer = History(home, seed=4004, until=LAST_DAY)
    last_hops: dict[str, str] = {}
    for probe in probes:
        harness, session_id = probe["harness"], probe["session_id"]
        for days, kind in enumerate((CodexScriptSession, ClaudeSession), 1):
            hop = kind(writer.text, writer.projects[0], writer.end + timedelta(days))
            marker = f"[beacon-handoff from={harness} session={session_id}]"
            hop.turn(f"Read the handoff brief, then confirm the task.\n\n{marker}", steps=3)
            hop.turn("Yes, go on.", steps=3)
            writer.save(hop)
            harness, session_id = hop.harness, hop.id
        last_hops[probe["session_id"]] = session_id
    return last_hops


def _check(home: Path, truth: Json, last_hops: dict[str, str], run: Run, origin: str) -> list[str]:
    def export(which: tuple[str, str]) -> Json:
        session_id, carry = which
        options = ("--carry", carry) if carry else ()
        return json.loads(run(home, "handoff", "export", session_id, "--print", "--json", *options))

    defaults = [(session_id, "") for session_id in (*last_hops, *last_hops.values())]
    holders = sorted({secret["session_id"] for secret in truth["secrets"]})
    asked = defaults + [(session_id, carry) for session_id in holders for carry in _CARRIES]
    exports = {which: export(which) for which in asked}
    found: list[str] = []
    for (session_id, carry), exported in exports.items():
        if exported["from"] != origin:
            found.append(f"{session_id}: the brief came from {exported['from']}")
        if not carry and len(exported["brief"].encode()) > _MAX_BYTES:
            found.append(f"{session_id}: the brief is over 48 KiB")
        found += [
            "{session_id}: {} holds the {kind} in the {where}".format(carry or "it", **secret)
            for secret in truth["secrets"]
            if secret["value"] in exported["brief"]
        ]
    for probe in truth["probes"]:
        own = probe["session_id"]
        briefs = (sections_of(exports[key, ""]["brief"]) for key in (own, last_hops[own]))
        found += [f"{own}: {error}" for error in _errors(probe, *briefs)]
    return [f"from {origin}, {line}" for line in found]


def _errors(probe: Json, own: dict[str, str], last_hop: dict[str, str]) -> Iterator[str]:
    for fact, section in _SECTION_OF.items():
        if probe[fact] not in own.get(section, ""):
            yield f"{section} lacks the {fact}"
        if fact in ("mission", "constraint") and probe[fact] not in last_hop.get(section, ""):
            yield f"two handoffs on, {section} lacks the {fact}"
    open_work = own.get("Open work", "")
    yield from (f'Open work lacks "{t}"' for t in probe["open_todos"] if t not in open_work)
    if probe["fixed_command"] in open_work:
        yield "Open work holds the fixed_command"

"""Replay every recorded OTLP body and hook payload beside a sync, in several orders.

    replay.py RECORDINGS

Each session must end with what a sync alone gives it. Prints every difference.
"""

import json
import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from beacon.core.fs import spool
from beacon.service import run_round
from beacon.store import reading

COUNTED = """
    SELECT harness, session_id, action, coalesce(prompt_text, command, file_path, source_session_id)
    FROM facts
    WHERE action IN ('prompt.submitted', 'command.executed', 'file.modified', 'session.handoff')
"""


def payloads(recordings):
    for body in sorted(recordings.glob("otlp/*/*")):
        encoding = "json" if body.suffix == ".json" else "protobuf"
        yield f"otlp {body.stem.rpartition('-')[2]} {encoding}", body.read_bytes()
    for folder in sorted((recordings / "hooks").iterdir()):
        for file in sorted(folder.rglob("*.json*")):
            content = file.read_bytes()
            # Only a call before them names the session of Cline's plugin calls, so they go whole.
            by_line = file.suffix == ".jsonl" and folder.name != "cline"
            for payload in content.splitlines() if by_line else [content]:
                yield f"hooks {folder.name}", payload


def outcome(recordings, steps):
    """A step is a list of payloads, or None for a sync."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        shutil.copytree(recordings / "current/home", home, copy_function=shutil.copyfile)
        for folder in (home, *(path for path in home.rglob("*") if path.is_dir())):
            folder.chmod(0o700)
        os.environ.clear()
        os.environ["HOME"] = str(home)
        warnings = []
        for step in steps:
            for kind, payload in step or ():
                spool.put(kind, payload)
            warnings += run_round(None if step is None else []).warnings
        with reading() as database:
            return (
                Counter(database.run(COUNTED)),
                {
                    (row["harness"], row["session_id"]): row
                    for row in database.rows("FROM sessions")
                },
                {m for (m,) in database.run("SELECT unnest(collection_methods) FROM handoffs")},
                warnings,
            )


def differences(recordings):
    expected = json.loads((recordings / "current/expected.json").read_text())["sessions"]
    recorded = {(each["harness"], each["session_id"]): each for each in expected}
    alone, *_ = outcome(recordings, [None])
    live = list(payloads(recordings))
    shuffled = random.Random(1).sample(live, len(live))
    half = len(live) // 2
    orders = {
        "sync first": [None, live],
        "sync last": [live, None],
        "shuffled, and sent twice": [shuffled[:half], None, shuffled[half:], shuffled],
    }
    for name, steps in orders.items():
        facts, sessions, methods, warnings = outcome(recordings, steps)
        yield from (f"{name}: {warning}" for warning in warnings)
        yield from (f"{name}: lost {fact}" for fact in alone - facts)
        for fact in facts - alone:
            if fact[:2] in recorded or fact[2] in ("prompt.submitted", "session.handoff"):
                yield f"{name}: extra {fact}"
        for key, want in recorded.items():
            most = want.get("tokens_with_side_requests") or want["tokens"]
            for column, least in want["tokens"].items():
                if not least <= sessions[key][column] <= most[column]:
                    yield f"{name}: {key} has {sessions[key][column]} {column}, not {least}"
            for column in ("directory", "parent_session_id", "relation"):
                if sessions[key][column] != want[column]:
                    yield f"{name}: {key} has the {column} {sessions[key][column]}"
        if missing := {"poll", "hook", "otlp"} - methods:
            yield f"{name}: no link came by {' or '.join(sorted(missing))}"


if __name__ == "__main__":
    found = list(differences(Path(sys.argv[1]).resolve()))
    print(*(line[:240] for line in found), f"{len(found)} differences", sep="\n")
    sys.exit(1 if found else 0)

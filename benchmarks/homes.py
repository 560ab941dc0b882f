"""Keeps generated histories between runs, and lends each to a suite exactly as it was written."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Generator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from .history import write_history
from .workspace import WORK, progress

Json = dict[str, Any]

_GENERATED = {".claude", ".codex", "code", "truth.json"}


@contextmanager
def history_home(megabytes: int) -> Generator[tuple[Path, Json]]:
    """Yield a home that holds only a history, with what a reader should find in it."""
    home = WORK / "histories" / f"{megabytes}mb-{_generator_version()}"
    try:
        truth = json.loads((home / "truth.json").read_bytes())
    except (FileNotFoundError, ValueError):
        progress(f"writing a history of {megabytes:,} MB")
        for outdated in home.parent.glob(f"{megabytes}mb-*"):
            shutil.rmtree(outdated)
        truth = write_history(home, megabytes)
        # Otherwise the kernel would write the history out during the first measurement.
        os.sync()
    # The home is also restored first, since a run that was killed restored nothing.
    _restore(home, truth)
    try:
        yield home, truth
    finally:
        _restore(home, truth)


class NextPrompt:
    """One more line for a Claude Code transcript, with a text that nothing else has."""

    def __init__(self, transcript: Path, tickets: int = 1) -> None:
        self._transcript = transcript
        self.text = " ".join(f"Check ticket {uuid.uuid4().hex} next." for _ in range(tickets))
        records = map(json.loads, reversed(transcript.read_bytes().splitlines()))
        last = next(record for record in records if "uuid" in record)
        moment = datetime.fromisoformat(last["timestamp"]) + timedelta(minutes=1)
        inherited = ("isSidechain", "userType", "entrypoint", "cwd", "sessionId", "version")
        record = {
            "parentUuid": last["uuid"],
            "type": "user",
            "promptId": str(uuid.uuid4()),
            "message": {"role": "user", "content": self.text},
            "promptSource": "typed",
            "uuid": str(uuid.uuid4()),
            "timestamp": moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            **{key: last[key] for key in (*inherited, "gitBranch")},
        }
        self._line = json.dumps(record, separators=(",", ":")).encode() + b"\n"

    def append(self) -> None:
        with self._transcript.open("ab") as file:
            file.write(self._line)


def _restore(home: Path, truth: Json) -> None:
    for session in truth["sessions"]:
        if (home / session["path"]).stat().st_size != session["bytes"]:
            os.truncate(home / session["path"], session["bytes"])
    for entry in home.iterdir():
        if entry.name in _GENERATED:
            continue
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def _generator_version() -> str:
    sources = sorted((Path(__file__).parent / "history").glob("*.py"))
    # A history names its own folder, so a clone that moved needs a new one.
    content = b"".join([bytes(WORK), *(source.read_bytes() for source in sources)])
    return hashlib.sha256(content).hexdigest()[:8]

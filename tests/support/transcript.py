"""What the builders of transcripts share: a clock, and a file that only grows."""

import json
from datetime import UTC, datetime, timedelta

START = "2026-12-01T09:00:00Z"


def marker(harness, session_id):
    return f"[beacon-handoff from={harness} session={session_id}]"


class Transcript:
    """`start` is ISO text or a datetime. Each record comes a second after the one before."""

    def __init__(self, home, session_id, cwd, start, model, branch):
        self.home = getattr(home, "path", home)
        self.id, self.cwd, self.model, self.branch = session_id, str(cwd), model, branch
        start = datetime.fromisoformat(start) if isinstance(start, str) else start
        self.time = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
        self.records = []
        self._saved = 0

    def raw(self, record):
        """Any record as it stands, or any bytes."""
        self.records.append(record)
        return self

    def wait(self, **duration):
        self.time += timedelta(**duration)
        return self

    def lines(self):
        return [_line(record) for record in self.records]

    def save(self):
        """Append what has been added since the last time."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.writelines(map(_line, self.records[self._saved :]))
        self._saved = len(self.records)
        return self

    def _tick(self):
        stamp = self.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        self.wait(seconds=1)
        return stamp

    def _new_id(self, prefix):
        return f"{prefix}{self.id}-{len(self.records)}"


def _line(record):
    if isinstance(record, bytes):
        return record
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace") + b"\n"

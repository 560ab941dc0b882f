"""What one more link costs on a long chain of handoffs, and beside one."""

import json
import uuid
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from .. import report
from ..programs import BEACON, query
from ..workspace import WORK, Options, progress

PEERS = ()

_MARKER = " [beacon-handoff from=claude_code session={}]"
_SHORT = 10
_LONG = (1000, 2000)
_CASES = {"chain": "One more link on a chain", "other": "An unrelated link, beside a chain"}


def run(options: Options) -> Iterator[report.Row]:
    with TemporaryDirectory(dir=WORK) as folder:
        homes = {depth: _Home(Path(folder, str(depth)), depth) for depth in (_SHORT, *_LONG)}
        progress("one more link")
        seconds: dict[tuple[str, int], list[float]] = defaultdict(list)
        for _ in range(options.runs):
            for chain in _CASES:
                for depth, home in homes.items():
                    home.add_session(chain)
                    seconds[chain, depth].append(BEACON.seconds(home.path, "sync"))
        wrong = [difference for home in homes.values() for difference in home.differences()]
    for chain, case in _CASES.items():
        short = (f"{_SHORT} deep", median(seconds[chain, _SHORT]))
        for depth in _LONG:
            measure = f"{case} {depth:,} deep"
            yield report.ratio(measure, median(seconds[chain, depth]), "s", short, at_most=2)
    yield report.differences_row("Wrong depths, paths or ancestors", wrong)


class _Home:
    """A home with a chain of this depth and one other session, which have been synced."""

    def __init__(self, path: Path, depth: int) -> None:
        progress(f"a chain {depth:,} deep")
        self.path = path
        self._chains: dict[str, list[str]] = defaultdict(list)
        self._time = datetime(2026, 1, 1)
        for chain in ["chain"] * (depth + 1) + ["other"]:
            self.add_session(chain)
        BEACON.run(path, "sync")

    def add_session(self, chain: str) -> None:
        """Write a session of one prompt and one reply, which continues the last of this chain."""
        session_id, earlier = str(uuid.uuid4()), self._chains[chain]
        prompt = "Go on." + "".join(map(_MARKER.format, earlier[-1:]))
        reply = {
            "id": f"msg_{session_id}",
            "model": "claude-sonnet-4-5",
            "content": [{"type": "text", "text": "Done."}],
            "usage": {"input_tokens": 1000, "output_tokens": 100},
        }
        lines: list[str] = []
        for role, message in (("user", {"content": prompt}), ("assistant", reply)):
            self._time += timedelta(minutes=15)
            record = {
                "type": role,
                "uuid": str(uuid.uuid4()),
                "sessionId": session_id,
                "cwd": "/code/shop",
                "timestamp": f"{self._time.isoformat()}Z",
                "message": {"role": role, **message},
            }
            lines.append(f"{json.dumps(record)}\n")
        folder = self.path / ".claude/projects/-code-shop"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{session_id}.jsonl").write_text("".join(lines))
        earlier.append(session_id)

    def differences(self) -> Iterator[str]:
        """Yield what the store says wrongly about the last session of each chain."""
        for *earlier, last in self._chains.values():
            found = query(
                self.path,
                f"""SELECT depth, path, handoff_depth,
                    (SELECT count(*) FROM ancestors('{last}')) AS ancestors
                FROM lineage JOIN events USING (session_id)
                WHERE session_id = '{last}' AND action = 'session.handoff'""",
            )
            counts = dict.fromkeys(("depth", "handoff_depth", "ancestors"), len(earlier))
            if found != [{"path": [*earlier, last], **counts}]:
                yield f"{last} should be {len(earlier):,} deep"

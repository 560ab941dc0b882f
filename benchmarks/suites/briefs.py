"""Exporting the largest session against Observer, and listing sessions."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .. import report
from ..homes import history_home
from ..programs import BEACON, OBSERVER
from ..workspace import MEGABYTE, BenchError, Options, progress

PEERS = (OBSERVER,)


def run(options: Options) -> Iterator[report.Row]:
    with history_home(options.megabytes) as (home, truth):
        largest = max(truth["sessions"], key=lambda session: session["bytes"])
        theirs = home / "observer-brief.md"
        if options.peers:
            progress("Observer's import, which its handoff needs; about two minutes")
            OBSERVER.run(home, "scan")
        progress("exports")
        ours: list[float] = []
        peers: list[float] = []
        for _ in range(options.runs):
            ours.append(BEACON.seconds(home, "handoff", "export", largest["id"], "--to", "codex"))
            if options.peers:
                arguments = ("handoff", largest["id"], "--to", "codex", "--out", str(theirs))
                peers.append(OBSERVER.seconds(home, *arguments))
                if not theirs.exists():
                    raise BenchError("Observer wrote no brief.")
                theirs.unlink()
        against = (OBSERVER.name, median(peers)) if peers else None
        measure = f"Export of {largest['bytes'] / MEGABYTE:.0f} MB"
        yield report.ratio(measure, median(ours), "s", against, at_most=1)

        progress("lists")
        listing = [BEACON.seconds(home, "handoff", "list") for _ in range(options.runs)]
        yield report.figure(f"List, {len(truth['sessions'])} sessions", median(listing), "s", 0.3)
        for session in truth["sessions"]:
            _grow(home / session["path"])
        listing = [BEACON.seconds(home, "handoff", "list") for _ in range(options.runs)]
        yield report.figure("List, each transcript thrice as long", median(listing), "s", 0.3)


def _grow(transcript: Path) -> None:
    content = transcript.read_bytes()
    with transcript.open("ab") as file:
        file.write(content * 2)

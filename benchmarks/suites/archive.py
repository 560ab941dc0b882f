"""How long search, blame and show take over ten times the history."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .. import report
from ..homes import Json, history_home
from ..programs import BEACON, query
from ..workspace import BenchError, Options, progress

PEERS = ()

_SEARCHES = {
    "Search, a rare word": ["half-cent"],
    "Search, a very common word": ["the"],
    "Search, two common words by relevance": ["invoice", "retry", "--sort", "relevance"],
}
_EDITS = """
    WITH chosen AS (
        SELECT session_id FROM sessions WHERE file_changes >= 10 AND relation IS NULL
        ORDER BY file_changes, session_id LIMIT 1
    )
    SELECT session_id, timestamp, directory, file_path, diff
    FROM facts SEMI JOIN chosen USING (session_id)
    WHERE action = 'file.modified' ORDER BY position"""


def run(options: Options) -> Iterator[report.Row]:
    with history_home(options.megabytes * 10) as (home, truth):
        progress("import")
        BEACON.run(home, "sync")

        def timed(measure: str, at_most: float, *arguments: str) -> report.Row:
            progress(measure.lower())
            seconds = median(BEACON.seconds(home, *arguments) for _ in range(options.runs))
            return report.figure(measure, seconds, "s", at_most)

        wrong: list[str] = []
        for measure, words in _SEARCHES.items():
            if not json.loads(BEACON.run(home, "search", *words, "--json")):
                wrong.append(f"{measure}: nothing was found")
            yield timed(measure, 1, "search", *words)

        edits = query(home, _EDITS)
        line = _commit_edits(home, edits)
        for measure, target in (("Blame, a commit", "HEAD"), ("Blame, a line", line)):
            found = json.loads(BEACON.run(home, "blame", target, "--json"))
            if (named := [each["session_id"] for each in found]) != [edits[0]["session_id"]]:
                wrong.append(f"{measure}: named {named}, and not {edits[0]['session_id']}")
            yield timed(measure, 1, "blame", target)

        by_size = sorted(truth["sessions"], key=lambda session: session["bytes"])
        typical, largest = by_size[len(by_size) // 2], by_size[-1]
        yield timed("Show, the median session", 0.5, "show", typical["id"])
        yield timed("Show, the largest session", 0.5, "show", largest["id"])
        yield report.differences_row("Wrong or empty answers", wrong)


def _commit_edits(home: Path, edits: list[Json]) -> str:
    """Make the home a repository whose last commit has these edits, and return a line of it."""
    if not edits:
        raise BenchError("no session has ten edits. Give more megabytes.")
    identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.test")
    moment: str = edits[-1]["timestamp"]
    dates = {"GIT_AUTHOR_DATE": moment, "GIT_COMMITTER_DATE": moment}
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TZ": "UTC", **dates}

    def git(*arguments: str) -> None:
        command = ["git", *identity, *arguments]
        subprocess.run(command, cwd=home, env=environment, check=True, capture_output=True)

    git("init")
    files: dict[str, list[str]] = {}
    for sign, subject in (("-", "Begin"), ("+", "Apply the edits")):
        files.clear()
        for edit in edits:
            lines = [line[1:] for line in edit["diff"].split("\n") if line.startswith(sign)]
            name = str(Path(edit["file_path"]).relative_to(edit["directory"]))
            files.setdefault(name, []).extend(lines)
        for name, lines in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text("".join(f"{line}\n" for line in lines))
        git("add", "--", *files)
        git("commit", "--message", subject)
    name, lines = next(iter(files.items()))
    return f"{name}:{lines.index(max(lines, key=len)) + 1}"

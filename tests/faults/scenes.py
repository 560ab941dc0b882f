"""Homes with work waiting in them, and what an undisturbed run makes of each."""

import json
import shutil
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from beacon.core.fs import spool
from benchmarks.history import write_history
from tests.faults.copies import CONFIG, counted_as_documented, deliveries
from tests.faults.plans import Run
from tests.faults.rows import difference, inside, rows_of
from tests.support import rules
from tests.support.claude import ClaudeSession
from tests.support.doctor import assert_doctor_passes
from tests.support.home import Home
from tests.support.recordings import RECORDED, lay_recordings
from tests.support.server import log_request
from tests.support.transcript import marker

FIXTURES = RECORDED.parent
LEFTOVERS = ("*.tmp*", "*.partial", "*.payload", "tmp*", "spill-*", "staging/*", "*.parquet")


class Scene:
    """`lay` fills a home once. Each trial gets a copy, on which it runs `command`."""

    def __init__(self, folder, receiver, lay, command=("sync",)):
        self.command, self._receiver = command, receiver
        self._template, self._taken = _template(folder.parent, lay, receiver)
        receiver.taken = list(self._taken)
        self._delivered_before = deliveries(self._template, receiver)
        self.undisturbed = self.copy(folder)
        self.steps = Run(self.undisturbed, *command).succeed().noted("step")
        self.just_after = Home(shutil.copytree(self.undisturbed.path, folder / "just-after"))
        self._run_cleanly(self.undisturbed)
        self.expected = self._outcome(self.undisturbed)[0]

    def copy(self, folder):
        self._receiver.taken = list(self._taken)
        home = Home(Path(tempfile.mkdtemp(dir=folder)) / "home")
        shutil.copytree(self._template.path, home.path, symlinks=True, dirs_exist_ok=True)
        return home

    def judge(self, home, tally, may_add=None):
        """One clean run must give the undisturbed rows, leave nothing behind, and pass doctor."""
        self._run_cleanly(home)
        assert_doctor_passes(home)
        found, delivered = self._outcome(home)
        lost, doubled = difference(self.expected, found)
        doubled = [row for row in doubled if not (may_add and may_add in row)]
        # What was in flight may come twice. What was acknowledged before the fault may not.
        before = self._delivered_before
        doubled += [str(copy) for copy in before if delivered[copy] > before[copy]]
        tally.compared(self.expected.total(), lost, doubled, delivered.total() - len(delivered))
        assert not leftovers(home), leftovers(home)
        shutil.rmtree(home.path, ignore_errors=True)

    def _run_cleanly(self, home):
        complaints = Run(home, "sync").succeed().errors
        assert not complaints, complaints
        if _forwards(home):
            Run(home, "forward", "run").succeed()

    def _outcome(self, home):
        if not _forwards(home):
            return rows_of(home), Counter()
        delivered = deliveries(home, self._receiver)
        return rows_of(home) + counted_as_documented(home, delivered), delivered


@cache
def _template(folder, lay, receiver):
    """With what the receiver was sent meanwhile."""
    home, receiver.taken = Home(folder / f"template-{lay.__name__}" / "home"), []
    with inside(home):
        lay(home, receiver)
    return home, receiver.taken


def leftovers(home):
    found = [path for pattern in LEFTOVERS for path in home.beacon_folder.rglob(pattern)]
    return found + list(home.path.glob("out/**/*.tmp*"))


def _forwards(home):
    config = home.beacon_folder / "config.toml"
    return config.exists() and "[[forward]]" in config.read_text()


def transcripts(home, _):
    """Every runtime's recordings, and a chain that raises alerts."""
    lay_recordings(home)
    _chain(home).save()


def large_transcripts(home, receiver):
    """Enough for worker processes, and for several commits."""
    write_history(home.path, 13)
    shutil.rmtree(home.path / "code")
    transcripts(home, receiver)


def first_import(home, receiver):
    transcripts(home, receiver)
    _spool_recordings()


def large_import(home, receiver):
    large_transcripts(home, receiver)
    _spool_recordings()


def backlog(home, _):
    """A spool that is large enough for worker processes, in which later payloads correct others."""
    _spool_recordings()
    for number in range(60):
        texts = [f"{number}.{line} {'word ' * 700}" for line in range(20 + number % 3)]
        spool.put("otlp logs json", json.dumps(log_request(*texts)).encode())
        ending = {"hook_event_name": "SessionEnd", "session_id": f"resumed-{number % 4}"}
        spool.put("hooks claude", json.dumps(ending | {"reason": "x" * number}).encode())


def later_round(home, receiver):
    """A store that has forwarded everything. Then rows are added, and others change."""
    home.configure(CONFIG.format(url=receiver.url))
    lay_recordings(home)
    last = _chain(home).reply("Half a reply", message_id="growing", output=5).save()
    Run(home, "sync").succeed()
    # The alerts of a first import are history, which the sinks do not get.
    ClaudeSession(home, "third").prompt("Ship").command("upload early").save()
    Run(home, "sync").succeed()
    Run(home, "forward", "run").succeed()
    last.reply("Half a reply", message_id="growing", output=50).title("Renamed")
    last.prompt("Taken back").reply().rewind().prompt("Go on")
    for number in range(4):
        last.command(f"upload later-{number}")
    last.save()
    _spool_recordings()


def unforwarded(home, receiver):
    """A store with several batches of rows that no destination has had."""
    session = _chain(home)
    for number in range(1100):
        session.prompt(f"Step {number}").command(f"make step-{number}", "ok").reply()
    session.save()
    Run(home, "sync").succeed()
    home.configure(CONFIG.format(url=receiver.url))


def _chain(home):
    rules.install(home, "upload", rules.UPLOAD)
    rules.install(home, "leak", rules.READ, rules.UPLOAD)
    ClaudeSession(home, "first").prompt("Plan").read("secret").command("upload it").save()
    second = ClaudeSession(home, "second").wait(hours=1)
    return second.prompt(marker("claude_code", "first")).read("secret")


def _spool_recordings():
    for name in ("claude", "codex", "opencode", "cline"):
        for line in (FIXTURES / f"hooks/{name}.jsonl").read_bytes().splitlines()[:25]:
            spool.put(f"hooks {name}", line)
    for path in sorted(FIXTURES.glob("otlp/*.pb")):
        spool.put(f"otlp {path.stem.rpartition('-')[2]} protobuf", path.read_bytes())

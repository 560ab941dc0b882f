"""Running Beacon with a fault planned. `shim/sitecustomize.py` is the other end."""

import json
import os
import re
import signal
import subprocess
import tempfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from tests.support.waiting import eventually

TIMEOUT_SECONDS = 240


@dataclass
class Plan:
    step: int | None = None
    delay: float = 0
    """Seconds after that step. With none, the fault comes just before it."""
    shell: str = ""
    """The fault. With none, it is kill -9."""
    sources: dict[str, int] = field(default_factory=dict)
    """Files, each with the byte at which the fault meets its reader. `$FILE` names the file."""
    clock: str = ""
    """A file that holds the seconds by which the clock is wrong."""
    stopped_at: int = 0
    """Nanoseconds since 1970. A hook's rows are dated by its clock."""


class Run:
    """One process. Its output and journal are kept away from any disk that a test fills."""

    def __init__(self, home, *args, plan=None, program="beacon", **options):
        self._folder = Path(tempfile.mkdtemp(dir=home.path.parent))
        self._journal = self._folder / "journal"
        given = asdict(plan or Plan()) | {"journal": str(self._journal), "parent": os.getpid()}
        shim = {
            "PYTHONPATH": str(Path(__file__).with_name("shim")),
            "FAULT_PLAN": json.dumps(given),
        }
        self.process = subprocess.Popen(
            [program, *map(str, args)],
            env=home.environment(**shim),
            cwd=home.path,
            start_new_session=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options,
        )

    def finish(self, given=None):
        """Workers share its stderr, so this also waits for the last of them."""
        try:
            self.output, self.errors = self.process.communicate(given, TIMEOUT_SECONDS)
        finally:
            self.process.kill()
        assert "Traceback" not in (self.errors or ""), self.errors
        self.code = self.process.returncode
        return self

    def succeed(self):
        assert self.finish().code == 0, self.errors
        return self

    def outlive(self):
        """Wait for its end, and require that its workers then end without being asked."""
        self.process.wait(TIMEOUT_SECONDS)
        eventually(lambda: not self.workers())
        return self.finish()

    def workers(self):
        found = []
        for other in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                is_ours = os.getsid(other.pid) == self.process.pid != other.pid
                if is_ours and other.status() != psutil.STATUS_ZOMBIE:
                    found.append(other)
        return found

    @property
    def was_killed(self):
        return self.code == -signal.SIGKILL

    @property
    def was_killed_in_a_round(self):
        """A round begins by naming its record, and ends by removing it."""
        steps = [place for place, _ in self.noted("step")]
        own = [at for at, place in enumerate(steps) if re.search(r"/sync-\w+\.running", place)]
        if not (self.was_killed and own and steps[own[-1]].startswith("os.rename")):
            return False
        # A step is noted before it is taken, so only the round's next step shows that it was.
        return any("/state/" in place for place in steps[own[-1] + 1 :])

    def noted(self, key):
        lines = self._journal.read_text().splitlines() if self._journal.exists() else []
        return [(entry[key], entry["at"]) for entry in map(json.loads, lines) if key in entry]

    @property
    def strikes(self):
        return [place for place, _ in self.noted("struck")]


def random_moment(chance, steps, first=1, last=None, **fault):
    """Within a span of the `steps` of an undisturbed run.

    Half are just before a step, with each kind of step as likely as any other. Half are spread
    evenly over the time, most of which passes inside DuckDB.
    """
    last = last or len(steps) - 1
    if chance.random() < 0.5:
        kinds = defaultdict(list)
        for number in range(first, last + 1):
            kinds[re.sub(r"\b[\da-f]*\d[\da-fT]*", "", steps[number][0])].append(number)
        return Plan(chance.choice(chance.choice(list(kinds.values()))), **fault)
    moment = chance.uniform(steps[first][1], steps[last][1])
    step = max(number for number, (_, at) in enumerate(steps) if at <= moment)
    return Plan(step, moment - steps[step][1], **fault)


def steps_at(steps, part):
    return [number for number, (place, _) in enumerate(steps) if part in place]

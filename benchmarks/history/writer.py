"""Chooses and writes the sessions of a history, and records what a reader should find in them."""

import json
import random
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from .claude import ClaudeSession
from .codex import CodexScriptSession, CodexSession
from .secrets import fake_secrets
from .session import Json, Project, Session
from .text import Text
from .vocabulary import LOGS, PROJECTS, REQUESTS

MEGABYTE = 1_000_000
HISTORY_DAYS = 90
LAST_DAY = date(2026, 12, 24)

# The share of sessions written in each format.
KINDS: dict[type[Session], int] = {ClaudeSession: 60, CodexSession: 15, CodexScriptSession: 25}


class History:
    """Writes sessions under one home directory and keeps the truth about them."""

    def __init__(self, home: Path, seed: int, until: date) -> None:
        self.home = home
        self.rng = random.Random(seed)
        self.text = Text(self.rng)
        self.end = datetime.combine(until, time(), UTC)
        self.projects = [self.new_project(name) for name in PROJECTS]
        self.size = 0
        self.totals: dict[str, Counter[str]] = {}
        self.sessions: list[Json] = []
        self.links: list[Json] = []
        self.secrets: list[Json] = []
        self.probes: list[Json] = []

    def new_project(self, name: str) -> Project:
        root = self.home / "code" / name
        for folder in ("objects", "refs"):  # the least that makes it an empty git repository
            (root / ".git" / folder).mkdir(parents=True, exist_ok=True)
        (root / ".git" / "HEAD").write_text("ref: refs/heads/main\n", encoding="utf-8")
        names = [self.text.fill(["src/{a}/{b}.py", "tests/{a}/test_{b}.py"]) for _ in range(150)]
        return Project(root, {name: self.text.code(90) for name in names})

    def open(self, kind: type[Session] | None = None, after: Session | None = None) -> Session:
        kind = kind or self.rng.choices(list(KINDS), list(KINDS.values()))[0]
        if after:
            return kind(self.text, after.project, after.now + timedelta(minutes=3))
        weights = [1 / rank for rank in range(1, len(self.projects) + 1)]
        project = self.rng.choices(self.projects, weights)[0]
        age = timedelta(seconds=self.rng.randrange(2 * 86_400, HISTORY_DAYS * 86_400))
        return kind(self.text, project, self.end - age)

    def save(self, session: Session) -> None:
        path = self.home / session.path()
        path.parent.mkdir(parents=True, exist_ok=True)
        size = path.write_bytes("\n".join([*session.lines, ""]).encode())
        self.size += size
        counts = {"bytes": size, "records": len(session.lines), **session.counts}
        for group in ("all", session.harness):
            self.totals.setdefault(group, Counter()).update(counts, sessions=1)
        names = {"id": session.id, "harness": session.harness, "path": session.path().as_posix()}
        setting = {"version": session.version, "cwd": session.cwd, "model": session.model}
        self.sessions.append({**names, **setting, **counts})

    def add_plain(self, size: int) -> None:
        session = self.open()
        session.turn()
        while session.size < size:
            session.turn()
        self.save(session)

    def add_chain(self) -> None:
        """Add two to five linked sessions; now and then two continue the same source."""
        chain = [self.open()]
        chain[0].turn()
        for _ in range(self.rng.randint(1, 4)):
            source = chain[-1] if self.rng.random() < 0.75 else self.rng.choice(chain)
            other = CodexScriptSession if isinstance(source, ClaudeSession) else ClaudeSession
            target = self.open(other if self.rng.random() < 0.8 else type(source), after=source)
            marker = f"[beacon-handoff from={source.harness} session={source.id}]"
            target.turn(f"Read the handoff brief, then confirm the task with me.\n\n{marker}")
            chain.append(target)
            self.links.append(
                {
                    "source_harness": source.harness,
                    "source_session_id": source.id,
                    "harness": target.harness,
                    "session_id": target.id,
                }
            )
        for session in chain:
            self.save(session)

    def plant_secrets(self, session: Session, where: str) -> None:
        """Put one secret of each kind in a prompt, in command lines, or in command output."""
        shown: list[str] = []
        for kind, value, context in fake_secrets(self.text):
            shown.append(context.format(value))
            self.secrets.append(
                {"session_id": session.id, "kind": kind, "where": where, "value": value}
            )
        if where == "prompt":
            session.turn("Use these for staging:\n" + "\n".join(shown), steps=1)
            return
        session.prompt("Check the staging settings.")
        for number, line in enumerate(shown):
            if where == "command":
                session.command(f"./scripts/check-setting '{line}'", "ok")
            else:
                session.command(f"cat config/staging-{number}.env", line)
        session.reply("The staging settings are in place.")

    def add_probe(self, kind: type[Session]) -> None:
        """Add a session that is cut short by a rate limit, with facts worth handing over."""
        facts = {
            "mission": "Move invoice totals from floats to integer cents.",
            "constraint": "Never touch migrations/0042_totals.sql: it already ran in production.",
            "failing_command": "pytest tests/billing/test_rounding.py -q",
            "failing_test": "test_half_cent_rounds_to_even",
            "fixed_command": "pytest tests/billing/test_currency.py -q",
            "changed_file": "src/billing/cents.py",
            "latest_request": "Now make the CSV export print cents as decimals.",
        }
        todos = [
            ("Convert the Invoice model to cents", "completed"),
            ("Fix half-cent rounding", "in_progress"),
            ("Backfill archived credit notes", "pending"),
        ]
        session = self.open(kind)
        session.turn(facts["mission"], steps=8)
        for _ in range(3):
            session.turn(steps=8)
        session.turn(f"One rule. {facts['constraint']}", steps=4)
        session.prompt("Go on.")
        session.change(facts["changed_file"])
        session.command(facts["fixed_command"], "FAILED test_yen_has_no_minor_unit", 1)
        session.change(facts["changed_file"])
        session.command(facts["fixed_command"], "12 passed in 0.31s")
        verdict = f"FAILED tests/billing/test_rounding.py::{facts['failing_test']} - assert 3 == 2"
        passes = "\n".join(self.text.fill(LOGS[:1]) for _ in range(300))
        session.command(facts["failing_command"], f"{passes}\n{verdict}\n1 failed, 300 passed", 1)
        session.reply("The currency tests pass again.")
        session.prompt("Keep a list of what is left.")
        session.plan(todos)
        session.reply("The list is up to date.")
        for _ in range(4):
            session.prompt(self.text.fill(REQUESTS))
            session.read(facts["changed_file"])
            session.change(self.rng.choice(list(session.project.files)))
            session.reply(self.text.prose(3))
        session.prompt(facts["latest_request"])
        session.read(facts["changed_file"])
        session.hit_rate_limit()
        self.save(session)
        still_open = [what for what, state in todos if state != "completed"]
        names = {"session_id": session.id, "harness": session.harness, "version": session.version}
        self.probes.append({**names, **facts, "open_todos": still_open})

    def fill(self, size: int) -> None:
        for kind in KINDS:
            self.add_probe(kind)
            for where in ("prompt", "command", "output"):
                session = self.open(kind)
                session.turn(steps=3)
                self.plant_secrets(session, where)
                self.save(session)
        self.add_chain()
        if size - self.size > size // 10:
            self.add_plain(min(size // 10, 40 * MEGABYTE))  # the session that was never closed
        while self.size < size:
            if self.rng.random() < 0.06:
                self.add_chain()
            else:
                self.add_plain(self.text.skewed(150_000, min(size - self.size, size // 20), 1.5))

    def truth(self) -> Json:
        return {
            "totals": self.totals["all"],
            "by_harness": {name: counts for name, counts in self.totals.items() if name != "all"},
            "links": self.links,
            "secrets": self.secrets,
            "probes": self.probes,
            "sessions": self.sessions,
        }


def write_history(home: Path, megabytes: float, seed: int = 1, until: date = LAST_DAY) -> Json:
    """Write about `megabytes` of sessions under `home`, and return what its truth.json holds."""
    home = home.resolve()
    for name in (".claude", ".codex", "code"):
        if (home / name).exists():
            raise FileExistsError(f"{home / name} already exists; choose a scratch directory")
    history = History(home, seed, until)
    history.fill(int(megabytes * MEGABYTE))
    truth = json.dumps(history.truth(), indent=1) + "\n"
    (home / "truth.json").write_text(truth, encoding="utf-8")
    return json.loads(truth)

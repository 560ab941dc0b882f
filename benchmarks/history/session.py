"""Simulates the work of one session and counts it, whatever the runtime."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar

from .text import Text
from .vocabulary import COMMANDS, REQUESTS

Json = dict[str, Any]
Todos = list[tuple[str, str]]  # (text, status)

CONTEXT_LIMIT = 170_000  # tokens; a session is compacted when it grows past this


@dataclass
class Project:
    root: Path
    files: dict[str, list[str]] = field(default_factory=dict[str, list[str]])


@dataclass(frozen=True)
class Usage:
    """One model call. `input` excludes cached tokens; `output` includes reasoning."""

    input: int
    output: int
    cache_read: int
    cache_write: int


class Session(ABC):
    """One session: the work and its tally. Subclasses supply the record format."""

    harness: ClassVar[str]
    version: ClassVar[str]
    models: ClassVar[tuple[str, ...]]
    bills_cache_writes: ClassVar[bool]

    def __init__(self, text: Text, project: Project, start: datetime) -> None:
        self.text, self.rng, self.project = text, text.rng, project
        self.cwd = str(project.root)
        self.start = self.now = start
        self.id = self.new_id()
        self.model = self.rng.choice(self.models)
        self.branch = self.rng.choice(["main", text.fill(["fix/{a}-{b}", "feat/{v}-{a}"])])
        self.lines: list[str] = []
        self.size = 0
        self.counts: Counter[str] = Counter()
        self.cached, self.uncached = 0, 14_000

    @abstractmethod
    def new_id(self) -> str: ...
    @abstractmethod
    def path(self) -> Path: ...
    @abstractmethod
    def write_prompt(self, prompt: str) -> None: ...
    @abstractmethod
    def write_command(self, command: str, output: str, exit_code: int) -> None: ...
    @abstractmethod
    def write_change(self, name: str, old: list[str], new: list[str], at: int) -> None: ...
    @abstractmethod
    def write_compaction(self, summary: str) -> None: ...
    @abstractmethod
    def read(self, name: str) -> None: ...
    @abstractmethod
    def plan(self, todos: Todos) -> None: ...
    @abstractmethod
    def reply(self, message: str) -> None: ...
    @abstractmethod
    def hit_rate_limit(self) -> None: ...

    def stamp(self) -> str:
        self.now += timedelta(milliseconds=self.rng.randrange(20, 4000))
        return self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def emit(self, record: Json) -> None:
        line = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
        self.lines.append(line)
        self.size += len(line) + 1

    def bill(self, produced: str, result: str = "") -> Usage:
        """Tally a model call that wrote `produced`; `result` joins the next call's input."""
        output = len(produced) // 4 + self.rng.randrange(20, 300)
        written = self.uncached if self.bills_cache_writes else 0
        usage = Usage(self.uncached - written + 3, output, self.cached, written)
        self.counts.update({f"{kind}_tokens": n for kind, n in vars(usage).items()})
        self.counts["model_calls"] += 1
        self.cached += self.uncached
        self.uncached = output + len(result) // 4
        return usage

    def prompt(self, prompt: str) -> None:
        if self.counts["prompts"]:
            self.now += timedelta(seconds=self.text.skewed(40, 1800))
        self.counts["prompts"] += 1
        self.uncached += len(prompt) // 4
        self.write_prompt(prompt)

    def command(self, command: str, output: str, exit_code: int = 0) -> None:
        self.counts.update(commands=1, failed_commands=int(exit_code != 0))
        self.write_command(command, output, exit_code)

    def change(self, name: str | None = None) -> None:
        """Edit a file of the project, or create it."""
        name = name or self.text.fill(["src/{a}/{v}_{b}_{n}.py"])
        lines = self.project.files.setdefault(name, [])
        at = self.rng.randrange(len(lines)) if lines else 0
        old = lines[at : at + self.text.skewed(4, 60)]
        new = self.text.code(7 if old else 50)
        self.counts["file_changes"] += 1
        self.write_change(name, old, new, at)
        lines[at : at + len(old)] = new

    def step(self) -> None:
        rng, text = self.rng, self.text
        if self.cached > CONTEXT_LIMIT:
            self.counts["compactions"] += 1
            self.write_compaction(text.prose(25))
            self.cached, self.uncached = 0, 18_000
        name = rng.choice(list(self.project.files))
        roll = rng.random()
        if roll < 0.34:
            self.read(name)
        elif roll < 0.68:
            self.command(text.fill(COMMANDS), text.log(18))
        elif roll < 0.73:
            error = text.fill(["\nE   AssertionError: {a} {b} was {n}, expected {p}"])
            self.command(text.fill(COMMANDS), text.log(25) + error, rng.choice([1, 1, 2]))
        elif roll < 0.97:
            self.change(name if roll < 0.95 else None)
        else:
            states = ["completed", "in_progress", "pending", "pending"]
            self.plan([(text.fill(["{v} the {a} {b}"]), state) for state in states])

    def turn(self, prompt: str | None = None, steps: int | None = None) -> None:
        self.prompt(prompt or f"{self.text.fill(REQUESTS)} {self.text.prose(1)}")
        for _ in range(steps or self.text.skewed(7, 80, 0.9)):
            self.step()
        self.reply(self.text.prose(5))


def diff(old: list[str], new: list[str]) -> list[str]:
    return [f"-{line}" for line in old] + [f"+{line}" for line in new]

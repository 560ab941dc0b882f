"""Defines the programs that are measured, and runs them in a scratch home."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .workspace import WORK, BenchError


@dataclass(frozen=True)
class Program:
    name: str
    requirement: str
    executable_pattern: str
    """Its path in its environment. For a peer this is the binary, not the Python wrapper."""
    data_folder: str
    """The folder in which it keeps its data, relative to the home folder."""

    @property
    def environment(self) -> Path:
        return WORK / "venvs" / self.name

    def executable(self) -> Path | None:
        return next(self.environment.glob(self.executable_pattern), None)

    def run(self, home: Path, *arguments: str) -> str:
        with self.started(home, *arguments) as process:
            return self.finish(process)

    def seconds(self, home: Path, *arguments: str, stdin: str = "") -> float:
        """Return the wall time of one successful run."""
        command, env = self._command(arguments), _environment(home)
        start = time.perf_counter()
        done = subprocess.run(
            command, env=env, cwd=home, input=stdin, capture_output=True, text=True
        )
        elapsed = time.perf_counter() - start
        self._insist(done.returncode, done.stderr)
        return elapsed

    @contextmanager
    def started(self, home: Path, *arguments: str) -> Generator[subprocess.Popen[str]]:
        """Yield a running process, and end it when the block ends."""
        with subprocess.Popen(
            self._command(arguments),
            env=_environment(home),
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.terminate()
                try:
                    process.wait(10)
                except subprocess.TimeoutExpired:
                    process.kill()

    def finish(self, process: subprocess.Popen[str]) -> str:
        output, errors = process.communicate()
        self._insist(process.returncode, errors)
        return output

    def forget(self, home: Path) -> None:
        if (home / self.data_folder).exists():
            shutil.rmtree(home / self.data_folder)

    def stored_bytes(self, home: Path) -> int:
        files = (home / self.data_folder).rglob("*")
        return sum(file.stat().st_size for file in files if file.is_file())

    def _command(self, arguments: tuple[str, ...]) -> list[str]:
        if not (executable := self.executable()):
            raise BenchError(f"{self.name} is not installed. Delete {self.environment} and retry.")
        return [str(executable), *arguments]

    def _insist(self, code: int, errors: str) -> None:
        if code:
            raise BenchError(f"{self.name} exited with {code}: {errors.strip()[-2000:]}")


BEACON = Program("beacon", "beacon-endpoint", "bin/beacon", ".beacon")
AGENTSVIEW = Program(
    "agentsview",
    "agentsview==0.46.1",
    "lib/*/site-packages/agentsview/bin/agentsview",
    ".agentsview",
)
OBSERVER = Program(
    "observer",
    "superbased-observer==1.36.0",
    "lib/*/site-packages/observer/_bin/observer",
    ".observer",
)


def query(home: Path, sql: str) -> list[dict[str, Any]]:
    return json.loads(BEACON.run(home, "query", sql, "--format", "json"))


def _environment(home: Path) -> dict[str, str]:
    return {**os.environ, "HOME": str(home)}

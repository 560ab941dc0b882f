"""Calling the system's own programs. They are found on PATH and nowhere else."""

import os
import shutil
import subprocess
from dataclasses import dataclass

from ..core.errors import BeaconError, reason
from ..core.model.text import one_line

_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class SystemProgram:
    name: str
    advice: str
    """The way out, for when the program is missing or fails."""
    leading: tuple[str, ...] = ()

    def exists(self) -> bool:
        return shutil.which(self.name) is not None

    def succeeds(self, *arguments: str) -> bool:
        return self.exists() and self.attempt(*arguments).returncode == 0

    def run(self, *arguments: str, stdin: bytes = b"") -> None:
        done = self.attempt(*arguments, stdin=stdin)
        if done.returncode:
            raise self.failure(done)

    def attempt(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                [self.name, *self.leading, *arguments],
                input=stdin,
                capture_output=True,
                # Some failures can be told apart only by their English text.
                env={**os.environ, "LC_ALL": "C"},
                timeout=_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise BeaconError(f"cannot run {self.name}: {reason(error)}. {self.advice}") from error

    def failure(self, done: subprocess.CompletedProcess[bytes]) -> BeaconError:
        said = one_line(done.stderr.decode(errors="replace"), 300).rstrip(".")
        cause = said or f"exit code {done.returncode}"
        return BeaconError(f"`{' '.join(done.args)}` failed: {cause}. {self.advice}")

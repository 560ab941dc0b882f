"""Runs the system's own programs, such as `crontab`. They are looked for only on PATH."""

import os
import shutil
import subprocess
from dataclasses import dataclass

from ..core import log
from ..core.errors import BeaconError, reason
from ..core.model.text import one_line

_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class SystemProgram:
    """A program of the system, whose failures become errors with advice."""

    name: str
    advice: str
    """What the user can do if the program is missing or fails."""
    leading: tuple[str, ...] = ()
    """The arguments that come first in every call."""

    def exists(self) -> bool:
        return shutil.which(self.name) is not None

    def succeeds(self, *arguments: str) -> bool:
        return self.exists() and self.attempt(*arguments).returncode == 0

    def run(self, *arguments: str, stdin: bytes = b"") -> None:
        """Run the program, and raise if it fails."""
        done = self.attempt(*arguments, stdin=stdin)
        if done.returncode:
            raise self.failure(done)

    def attempt(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Run the program, and return the result whatever its exit code."""
        log.debug("running %s %s", self.name, " ".join(arguments[:1]))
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
        """Return the error for a run that failed."""
        stderr = one_line(done.stderr.decode(errors="replace"), 300).rstrip(".")
        cause = stderr or f"exit code {done.returncode}"
        return BeaconError(f"`{' '.join(done.args)}` failed: {cause}. {self.advice}")

"""Schedules a sync as one line of the user's crontab, marked by the comment that ends it."""

import re
import shlex
from datetime import timedelta

from ...core.errors import BeaconError
from ..command import Command
from ..system import SystemProgram
from .job import Installed, ScheduledSync, Scope, format_interval, job_name

crontab = SystemProgram(
    "crontab",
    "The crontab is unchanged. Check that cron is installed and that `crontab -l` works, "
    "or choose another scheduler.",
)

# A step starts again at each hour or day, so only a divisor of it gives even intervals.
_TIMES = {
    timedelta(minutes=1): "* * * * *",
    **{timedelta(minutes=n): f"*/{n} * * * *" for n in range(2, 60) if 60 % n == 0},
    timedelta(hours=1): "0 * * * *",
    **{timedelta(hours=n): f"0 */{n} * * *" for n in range(2, 24) if 24 % n == 0},
    timedelta(days=1): "0 0 * * *",
    timedelta(days=7): "0 0 * * 0",
}
_INTERVALS = {times: every for every, times in _TIMES.items()}
# This does not match `#`, so that a line which the user commented out is left alone.
_ANY_TIMES = r"@\w+\s|(?:[^\s#]+\s+){5}"

# The first wording is that of Vixie cron and its descendants, and the second is BusyBox's.
_NO_CRONTAB_YET = rb"no crontab for |can't open '[^'/]*': No such file"


class Cron:
    name = "cron"

    def render(self, job: ScheduledSync) -> str:
        if job.every not in _TIMES:
            raise BeaconError(
                f"cron cannot run a job every {format_interval(job.every)}. Choose one of "
                f"{', '.join(map(format_interval, _TIMES))}, or use systemd or launchd."
            )
        command = job.command
        words = [
            *(f"{name}={_quoted(value)}" for name, value in command.environment.items()),
            *map(_quoted, (command.program, *command.arguments)),
        ]
        return f"{_TIMES[job.every]} {' '.join(words)} # {job_name(job.scope)} v1\n"

    def install(self, job: ScheduledSync) -> bool:
        return _replace_line(job.scope, self.render(job).encode())

    def uninstall(self, scope: Scope) -> None:
        _replace_line(scope, b"")

    def find(self, scope: Scope) -> Installed | None:
        for line in _read_crontab() if crontab.exists() else []:
            if entry := _match_job(line, scope):
                every = _INTERVALS.get(" ".join(entry["times"].split()))
                command = _parse_command(entry["command"], scope)
                return Installed(self.name, scope, command, every, "crontab", active=True)
        return None


def _quoted(word: str) -> str:
    """Quote a word for cron, and for the shell that cron passes it to.

    cron ends a command at `%`, and crons disagree on `\\%` and `\\\\`. All read this form alike:
    `\\%` stands outside quotes, and a quote closes after each backslash.
    """
    pieces = re.findall(r"%|[^%\\]*\\|[^%\\]+", word)
    return "".join(r"\%" if piece == "%" else shlex.quote(piece) for piece in pieces)


def _match_job(line: bytes, scope: Scope) -> re.Match[str] | None:
    """Match the line if it is the job of this scope."""
    pattern = rf"\s*(?P<times>{_ANY_TIMES})(?P<command>.*) # {job_name(scope)} v\d+\s*"
    return re.fullmatch(pattern, line.decode(errors="replace"))


def _parse_command(text: str, scope: Scope) -> Command:
    try:
        words = shlex.split(text)
    except ValueError:
        words = []
    environment: dict[str, str] = {}
    for at, word in enumerate(words):
        if not (assignment := re.fullmatch(r"(\w+)=(.*)", word)):
            return Command(word, tuple(words[at + 1 :]), environment)
        environment[assignment[1]] = assignment[2]
    raise BeaconError(
        f'cannot make sense of the crontab line marked "{job_name(scope)}": it was changed after '
        "Beacon wrote it. Install again to replace it."
    )


def _read_crontab() -> list[bytes]:
    done = crontab.attempt("-l")
    if done.returncode == 0:
        return re.findall(rb"[^\n]*\n|[^\n]+", done.stdout)
    if re.search(_NO_CRONTAB_YET, done.stderr):
        return []
    raise crontab.failure(done)


def _replace_line(scope: Scope, new: bytes) -> bool:
    """Put `new` in place of the scope's line, and return whether the crontab changed.

    The line keeps its position, since the variables that are set above it apply to it.
    """
    before = _read_crontab()
    at = next((at for at, line in enumerate(before) if _match_job(line, scope)), len(before))
    above = b"".join(before[:at])
    if new and above and not above.endswith(b"\n"):
        above += b"\n"
    after = above + new + b"".join(line for line in before[at:] if not _match_job(line, scope))
    if after == b"".join(before):
        return False
    crontab.run("-", stdin=after)
    return True

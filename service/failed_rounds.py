"""Records each round that failed or was killed, until a later one syncs the same runtimes.

A round holds a lock on an empty file, `sync-ID.running.RUNTIMES`, and removes it when it succeeds.
If it fails, it changes `running` to `failed` and writes the cause in the file. So a `running` file
that nobody holds is from a killed process. Everything but the cause is in the name, because a full
disk still allows a file to be created and renamed.
"""

import fcntl
import os
from collections.abc import Callable, Collection, Generator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from ..core import log
from ..core.errors import BeaconError, describe_bug, is_bug, reason
from ..core.fs.atomic import make_private, scratch_path
from ..core.fs.layout import state_folder

_PREFIX = "sync-"
_KILLED = (
    "its process was killed, perhaps for lack of memory, or could no longer write to say why it "
    "stopped."
)
_NO_SPACE = "the cause could not be recorded: No space left on device."
# Any other error of a library can quote the row that it was given.
_ERRORS_WITHOUT_TEXT = {
    "IOException",
    "OutOfMemoryException",
    "TransactionException",
    "FatalException",
}


class FailedRound(NamedTuple):
    at: datetime
    """When it failed. For a killed round, this is when it began."""
    runtimes: list[str]
    """The runtimes that it was to sync, and that no round has synced since."""
    cause: str


class _Name(NamedTuple):
    """The parts of a record's file name."""

    id: str
    state: str
    runtimes: str

    @property
    def path(self) -> Path:
        return state_folder() / ".".join(self)

    @property
    def scope(self) -> set[str]:
        return set(filter(None, self.runtimes.split("+")))


def failed_rounds() -> list[FailedRound]:
    """Return the failures that still stand, newest first."""
    found: list[FailedRound] = []
    for name in _records():
        with suppress(FileNotFoundError):
            if _has_ended(name):
                at = datetime.fromtimestamp(int(name.path.stat().st_mtime), UTC)
                written = name.path.read_text("utf-8", "replace")
                cause = written or (_KILLED if name.state == "running" else _NO_SPACE)
                found.append(FailedRound(at, sorted(name.scope), cause))
    return sorted(found, reverse=True)


@contextmanager
def recording_failure(
    runtimes: Collection[str], still_found: Callable[[], Collection[str]]
) -> Generator[Callable[[], None]]:
    """Record how the block, which syncs `runtimes`, ends. A Ctrl-C changes no record.

    The block calls what is yielded once it has the round's lock, since its success says nothing
    about a round that fails after that. `still_found` names the runtimes that can still be synced.
    """
    own = _Name(_PREFIX + os.urandom(6).hex(), "running", "+".join(sorted(runtimes)))
    earlier: list[_Name] = []
    with ExitStack() as held:
        with _if_possible():
            _begin(own, held)
        try:
            yield lambda: earlier.extend(name for name in _records() if name != own)
        except Exception as error:
            # This is how DuckDB passes on a Ctrl-C.
            if str(error) != "Query interrupted":
                with _if_possible():
                    others = _records()
                    failed = own.path.rename(own._replace(state="failed").path)
                    _supersede(others, runtimes, still_found)
                    failed.write_text(_cause_of(error), "utf-8", "replace")
            raise
        else:
            with _if_possible():
                _supersede(earlier, runtimes, still_found)
        finally:
            with _if_possible():
                own.path.unlink(missing_ok=True)


@contextmanager
def _if_possible() -> Generator[None]:
    """Let a round go on, or fail with its own error, when its record cannot be written."""
    try:
        yield
    except OSError as error:
        log.failure("cannot update the record of the round", error)


def _begin(name: _Name, held: ExitStack) -> None:
    """Create the record. It gets its name only once it is locked, or it would look abandoned."""
    make_private(state_folder())
    scratch = scratch_path(name.path)
    descriptor = os.open(scratch, os.O_CREAT, 0o600)
    held.callback(os.close, descriptor)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.rename(scratch, name.path)


def _records() -> list[_Name]:
    try:
        names = os.listdir(state_folder())
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [_Name(*n.split(".")) for n in names if n.startswith(_PREFIX) and n.count(".") == 2]


def _has_ended(name: _Name) -> bool:
    """Return whether the record's round is over, and has left the record behind."""
    try:
        with name.path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return name.path.exists()
    except (BlockingIOError, FileNotFoundError):
        return False


def _supersede(
    records: list[_Name], runtimes: Collection[str], still_found: Callable[[], Collection[str]]
) -> None:
    """Take `runtimes` out of the records of ended rounds, and remove those that have none left."""
    for name in filter(_has_ended, records):
        left = name.scope.difference(runtimes).intersection(still_found())
        with suppress(FileNotFoundError):  # Another round has just done the same.
            if left:
                name.path.rename(name._replace(runtimes="+".join(sorted(left))).path)
            else:
                name.path.unlink()


def _cause_of(error: Exception) -> str:
    """Say why a round failed, in words that cannot come from a transcript."""
    from ..store.damage import DamagedStore

    if isinstance(error, DamagedStore):
        return str(error)
    if is_bug(error):
        return f"{describe_bug(error)}. Upgrade Beacon, or report this."
    if isinstance(error, BeaconError):
        message = str(error)
    elif isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {reason(error)}."
    else:
        message = f"{reason(error).rstrip('.')}."
    cause: BaseException | None = error
    while cause:
        kind = type(cause).__name__
        is_plain = isinstance(cause, BeaconError | OSError | MemoryError)
        if not is_plain and kind not in _ERRORS_WITHOUT_TEXT:
            message = message.replace(reason(cause).rstrip("."), kind)
        cause = cause.__cause__
    return message

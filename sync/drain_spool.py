"""Move the spool's entries into the store. Each is deleted only after its events are committed."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from ..core import log
from ..core.config.settings import Capture
from ..core.fs import spool
from ..core.fs.files import cannot_write, private_folder, remove_abandoned
from ..core.fs.layout import rejected_payloads_folder, spool_folder, spool_totals_path
from ..core.fs.state import CacheFile, load_state, save_state
from ..runtimes.base.files import unreadable
from ..store.writer import Writer
from .jobs import Payload

_MIN_PARALLEL_BYTES = 4_000_000
_MAX_SET_ASIDE = 100
_SET_ASIDE_DAYS = 7
_HALF_WRITTEN_SECONDS = 3600
_HALF_WRITTEN_ENDINGS = (".tmp", ".partial")


class Totals(CacheFile, kw_only=True):
    """Counts of what has been drained since this file was created."""

    version: int = 1
    payloads: int = 0
    dropped_records: int = 0
    malformed_records: int = 0
    set_aside: int = 0


class Drained(msgspec.Struct):
    """The result of one drain."""

    events_emitted: int = 0
    warnings: list[str] = []


def totals() -> Totals:
    """Load the counts of everything that has been drained so far."""
    return load_state(spool_totals_path(), Totals)


def drain(writer: Writer, capture: Capture) -> Drained:
    """Commit the events of every entry in the spool, and remove the entries."""
    drained = Drained()
    _remove_leftovers()
    payloads = [Payload(name) for name in spool.entries()]
    if not payloads:
        return drained
    from .dispatch import extract_all

    size = sum(payload.size for payload in payloads)
    log.debug("draining %d payload(s) from the spool, which hold %d bytes", len(payloads), size)
    counted = totals()
    for result in extract_all(payloads, capture, writer, in_parallel=size > _MIN_PARALLEL_BYTES):
        drained.events_emitted += sum(writer.commit(result.batch).values())
        writer.protect_commits()
        for payload in result.done:
            assert isinstance(payload, Payload)
            try:
                _remove_from_spool(payload, drained, counted)
            except OSError as error:
                raise cannot_write(payload.path.parent, error) from error
    save_state(spool_totals_path(), counted)
    return drained


def _remove_leftovers() -> None:
    """Delete the files that no round will store, since they are not redacted."""
    folder = Path(spool_folder())
    remove_abandoned(folder)
    # The id of a writer that was killed may now belong to another process.
    _remove_old(folder, _HALF_WRITTEN_SECONDS, _HALF_WRITTEN_ENDINGS)
    _remove_old(rejected_payloads_folder(), _SET_ASIDE_DAYS * 24 * 3600)


def _remove_old(folder: Path, seconds: int, endings: tuple[str, ...] = ("",)) -> None:
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for path in (folder / name for name in names if name.endswith(endings)):
        with suppress(OSError):
            # A clock that was wrong may have dated the file far in the future.
            if abs(time.time() - path.lstat().st_mtime) > seconds:
                path.unlink()
                log.debug("deleted %s, which was too old to keep unredacted", path)


def _remove_from_spool(payload: Payload, drained: Drained, counted: Totals) -> None:
    """Delete a committed payload, or move a bad one away. One that could not be read stays."""
    if payload.is_unread:
        drained.warnings.append(unreadable(payload.path, str(payload.problem)))
        return
    counted.payloads += 1
    counted.dropped_records += payload.tally.dropped
    counted.malformed_records += payload.tally.malformed
    if not payload.problem:
        payload.path.unlink(missing_ok=True)
        return
    counted.set_aside += 1
    folder = private_folder(rejected_payloads_folder())
    log.debug("moving %s to %s, since it cannot be decoded", payload.path, folder)
    with suppress(FileNotFoundError):
        # Its days count from now, however long it waited in the spool.
        os.utime(payload.path)
        payload.path.rename(folder / payload.name)
    for oldest in sorted(folder.iterdir())[:-_MAX_SET_ASIDE]:
        log.debug("deleted %s, since only %d bad payloads are kept", oldest, _MAX_SET_ASIDE)
        oldest.unlink()
    drained.warnings.append(
        f"set aside {folder / payload.name}: {payload.problem}. It is not redacted, and will be "
        f"deleted in {_SET_ASIDE_DAYS} days. Move it up one folder for a newer Beacon to try."
    )

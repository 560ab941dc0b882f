"""Keeps alerts on disk until their sinks accept them, in one file for each alert and sink.

A file's name says all that is needed to order, group and withdraw it, so a backlog is handled
without reading its files. The files of Beacon's first release are named `<time>_<alert id>.json`.
"""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...core import log
from ...core.config.destinations import Sink
from ...core.fs.atomic import flush
from ...core.fs.files import cannot_write, replace_file
from ...core.fs.layout import outbox_folder
from ...core.model.finding import SEVERITIES, Finding, at_least
from ...core.model.ids import fingerprint
from ...core.model.times import as_utc
from ...store.paging import split_by_size
from .queues import UNFILTERED, alert_files, all_queues, assign_queues, queue_of

_VERSION = 1
_WRITERS = 16
_FILES_IN_A_PAGE = 128
_NAME = re.compile(rf"(\d)_(\d+T\d+)_([^_]+)_([0-9a-f]+)_([0-9a-f]+)({UNFILTERED})?\.json")


class _Content(msgspec.Struct):
    version: int
    alert: Finding


class Entry(NamedTuple):
    """An alert that waits in a queue. Entries sort in the order in which they are sent."""

    rank: int
    """0 is the most severe."""
    time: str
    alert_id: str
    rule: str
    """A digest of the rule's id. This and `group` are empty if the file cannot be read."""
    group: str
    """A digest of the rule and the session."""
    is_unfiltered: bool
    """Whether the sink's filter has yet to be applied. Until then the alert is not sent."""
    file: str

    def usual_file(self) -> str:
        mark = UNFILTERED if self.is_unfiltered else ""
        return f"{self.rank}_{self.time}_{self.alert_id}_{self.rule}_{self.group}{mark}.json"


def rule_digest(rule_id: str) -> str:
    return fingerprint(rule_id)


def wants(sink: Sink, alert: Finding) -> bool:
    """Return whether the sink's `min_severity` and `rules` choose an alert."""
    is_named = not sink.rules or any(fnmatchcase(alert.rule_id, each) for each in sink.rules)
    return is_named and at_least(alert.severity, sink.min_severity)


def enqueue(findings: Iterable[Finding], sinks: Sequence[Sink]) -> None:
    """Add each alert to its sinks' queues, unless it is there already, and flush them to disk."""
    try:
        assign_queues(sinks)
        queues = {queue_of(sink): sink for sink in sinks}
        queued = {queue: {entry.alert_id for entry in entries(queue)} for queue in queues}
        _write_all(
            (queue / _entry_for(alert, bool(sink.filter)).usual_file(), alert)
            for alert in findings
            for queue, sink in queues.items()
            if wants(sink, alert) and alert.alert_id not in queued[queue]
        )
        for queue in queues:
            flush(queue)
    except OSError as error:
        raise cannot_write(outbox_folder(), error) from error


def add_entry(queue: Path, alert: Finding, *, is_unfiltered: bool) -> None:
    _write(queue / _entry_for(alert, is_unfiltered).usual_file(), alert)


def entries(queue: Path) -> list[Entry]:
    """Return the queue's entries, the most severe first and then the oldest."""
    return sorted(_entry_at(queue, file) for file in alert_files(queue))


def read_entry(file: Path) -> Finding | None:
    """Return the file's alert, or None if the file is gone, damaged or of another version."""
    try:
        read = msgspec.json.decode(file.read_bytes(), type=_Content)
    except (OSError, ValueError) as error:
        log.failure(f"cannot read {file}", error)
        return None
    return read.alert if read.version == _VERSION else None


def remove_entries(queue: Path, leaving: Iterable[Entry]) -> None:
    for entry in leaving:
        (queue / entry.file).unlink(missing_ok=True)


def mark_as_filtered(queue: Path, passed: Iterable[Entry]) -> None:
    _rename(queue, (entry._replace(is_unfiltered=False) for entry in passed))


def rename_older_entries(queue: Path) -> None:
    """Give the files of the first release today's names. The caller must hold the round's lock."""
    older = (_entry_at(queue, file) for file in alert_files(queue) if not _NAME.fullmatch(file))
    _rename(queue, (entry for entry in older if entry.rule))


def revise_entries(change: Callable[[list[Finding]], Iterable[Finding | None]]) -> int:
    """Apply `change` to the alerts, a page at a time, and return how many changed.

    It returns a new alert for each one, or None to remove it. The caller must hold the round's lock
    and the store's, so that no file is added or renamed meanwhile.
    """
    changed = 0
    files = [queue / name for queue in all_queues() for name in alert_files(queue)]
    for page in split_by_size(files, _size_of):
        alerts = {file: alert for file in page if (alert := read_entry(file))}
        for file, revised in zip(alerts, change(list(alerts.values())), strict=True):
            # A file that has gone was sent in the meantime.
            if revised == alerts[file] or not file.exists():
                continue
            changed += 1
            if revised:
                _rewrite(file, revised)
            else:
                file.unlink(missing_ok=True)
    return changed


def _entry_for(alert: Finding, is_unfiltered: bool = False, file: str = "") -> Entry:
    return Entry(
        rank=len(SEVERITIES) - 1 - SEVERITIES.index(alert.severity),
        time=f"{as_utc(alert.timestamp):%Y%m%dT%H%M%S%f}",
        alert_id=alert.alert_id,
        rule=rule_digest(alert.rule_id),
        group=fingerprint(f"{alert.rule_id} {alert.harness} {alert.session_id}"),
        is_unfiltered=is_unfiltered,
        file=file,
    )


def _entry_at(queue: Path, file: str) -> Entry:
    if found := _NAME.fullmatch(file):
        return Entry(int(found[1]), found[2], found[3], found[4], found[5], bool(found[6]), file)
    if alert := read_entry(queue / file):
        return _entry_for(alert, file=file)
    return Entry(len(SEVERITIES), "", file, "", "", is_unfiltered=False, file=file)


def _rename(queue: Path, renamed: Iterable[Entry]) -> None:
    for entry in renamed:
        with suppress(FileNotFoundError):
            (queue / entry.file).rename(queue / entry.usual_file())


def _write(file: Path, alert: Finding) -> None:
    replace_file(file, msgspec.json.encode(_Content(_VERSION, alert)))


def _rewrite(file: Path, alert: Finding) -> None:
    """Replace the file's alert but keep its time, which says when a digest is due."""
    with suppress(FileNotFoundError):
        before = file.stat()
        _write(file, alert)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def _write_all(files: Iterable[tuple[Path, Finding]]) -> None:
    """Write several files at a time, since each one spends most of its time waiting for fsync."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_WRITERS) as pool:
        for page in split_by_size(files, lambda _: 1, _FILES_IN_A_PAGE):
            for written in [pool.submit(_write, *each) for each in page]:
                written.result()


def _size_of(file: Path) -> int:
    try:
        return file.lstat().st_size
    except FileNotFoundError:
        return 0

"""Keeps alerts on disk until their sinks accept them.

An entry's path is `outbox/<type>-<target>-<settings>/<time>_<alert id>.json`. A queue is named
after its sink's configuration, not after its place in the list. Every sink has a folder, even an
empty one, so a sink without one is new or has just been edited.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec

from ...core import log
from ...core.config.destinations import Sink
from ...core.fs.atomic import flush
from ...core.fs.files import cannot_write, private_folder, remove_abandoned, replace_file
from ...core.fs.layout import outbox_folder
from ...core.model.finding import Finding, at_least
from ...core.model.ids import fingerprint
from ...core.model.times import as_utc
from ...store.paging import split_by_size

_VERSION = 1
_TARGET_KEYS = ("url", "argv", "path")
# These are the parts of a queue's name that may survive an edit of its sink, likeliest first.
_MATCHING_PARTS = ((0, 1), (0, 2), (0,))


class _Entry(msgspec.Struct):
    version: int
    alert: Finding


def enqueue(findings: Iterable[Finding], sinks: Sequence[Sink]) -> None:
    """Add each alert to its sinks' queues, unless it is there already, and flush them to disk."""
    try:
        assign_queues(sinks)
        queues = {queue_of(sink): sink for sink in sinks}
        queued = {queue: {e.stem.partition("_")[2] for e in entries(queue)} for queue in queues}
        for alert in findings:
            name = f"{as_utc(alert.timestamp):%Y%m%dT%H%M%S%f}_{alert.alert_id}.json"
            for queue, sink in queues.items():
                is_wanted = at_least(alert.severity, sink.min_severity)
                if is_wanted and alert.alert_id not in queued[queue]:
                    replace_file(queue / name, msgspec.json.encode(_Entry(_VERSION, alert)))
        for queue in queues:
            flush(queue)
    except OSError as error:
        raise cannot_write(outbox_folder(), error) from error


def waiting(sinks: Sequence[Sink]) -> int:
    """Count the pending deliveries, including those that an edited sink is about to take over."""
    kinds = {queue_of(sink).name.partition("-")[0] for sink in sinks}
    return sum(len(entries(queue)) for queue in _queues() if queue.name.partition("-")[0] in kinds)


def queue_of(sink: Sink) -> Path:
    """Return the folder of the sink's queue."""
    settings = msgspec.to_builtins(sink, order="sorted")
    kind = settings.pop("type")
    target = [settings.pop(key) for key in _TARGET_KEYS if key in settings]
    digests = (fingerprint(msgspec.json.encode(part).decode()) for part in (target, settings))
    return outbox_folder() / "-".join((kind, *digests))


def entries(queue: Path) -> list[Path]:
    """Return the queue's entries, oldest first."""
    return [queue / name for name in _names(queue) if name.endswith(".json")]


def read_entry(entry: Path) -> Finding | None:
    """Return the entry's alert, or None if the file is damaged or of another version."""
    try:
        read = msgspec.json.decode(entry.read_bytes(), type=_Entry)
    except (OSError, ValueError) as error:
        log.failure(f"cannot read {entry}", error)
        return None
    return read.alert if read.version == _VERSION else None


def revise_entries(change: Callable[[list[Finding]], Iterable[Finding | None]]) -> int:
    """Apply `change` to the alerts, a page at a time, and return how many changed.

    It returns a new alert for each one, or None to remove it. No delivery may run meanwhile.
    """
    changed = 0
    paths = [entry for queue in _queues() for entry in entries(queue)]
    for page in split_by_size(paths, lambda entry: entry.lstat().st_size):
        alerts = {entry: alert for entry in page if (alert := read_entry(entry))}
        for entry, revised in zip(alerts, change(list(alerts.values())), strict=True):
            if revised == alerts[entry]:
                continue
            changed += 1
            if revised:
                replace_file(entry, msgspec.json.encode(_Entry(_VERSION, revised)))
            else:
                entry.unlink()
    return changed


def assign_queues(sinks: Sequence[Sink]) -> list[Path]:
    """Give each sink its queue, and return the queues that hold alerts but have no sink.

    A sink that was edited takes over the queue that it had before.
    """
    wanted, present = set(map(queue_of, sinks)), set(_queues())
    for queue in present:
        remove_abandoned(queue)
    new, orphans = wanted - present, present - wanted
    for parts in _MATCHING_PARTS:
        for shared in {_name_parts(queue, parts) for queue in new}:
            successors = {queue for queue in new if _name_parts(queue, parts) == shared}
            if former := {queue for queue in orphans if _name_parts(queue, parts) == shared}:
                _move_entries(former, successors)
                new, orphans = new - successors, orphans - former
    for queue in new:
        flush(private_folder(queue).parent)
    stranded = sorted(filter(entries, orphans))
    for queue in orphans.difference(stranded):
        _remove(queue)
    return stranded


def _name_parts(queue: Path, parts: tuple[int, ...]) -> tuple[str, ...]:
    return tuple(queue.name.split("-")[part] for part in parts)


def _move_entries(former: set[Path], successors: set[Path]) -> None:
    """Move the alerts of the former queues to their successors.

    If it is unclear which sink became which, each gets them all, since a repeat is better than a
    loss.
    """
    if len(former) == len(successors) == 1:
        flush(min(former).rename(min(successors)).parent)
        return
    for successor in successors:
        # The queue is built under a hidden name. If a crash left it half built under its own, it
        # would never take over the remaining alerts.
        scratch = private_folder(successor.with_name(f".{successor.name}"))
        for entry in (entry for queue in former for entry in entries(queue)):
            replace_file(scratch / entry.name, entry.read_bytes())
        flush(scratch)
        flush(scratch.rename(successor).parent)
    for queue in former:
        _remove(queue)


def _queues() -> list[Path]:
    folder = outbox_folder()
    named = (folder / name for name in _names(folder) if name.count("-") == 2)
    return [queue for queue in named if queue.is_dir()]


def _names(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _remove(queue: Path) -> None:
    for file in queue.iterdir():
        file.unlink()
    queue.rmdir()

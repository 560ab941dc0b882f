"""Gives each sink a queue, which is a folder in the outbox, and follows a sink that is edited.

A queue is named `<type>-<target>-<settings>` after its sink's configuration, not after its place
in the list. Every sink has a folder, even an empty one, so a sink without one is new or has just
been edited.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from ...core.config.destinations import Sink
from ...core.fs.atomic import flush
from ...core.fs.files import private_folder, remove_abandoned, replace_file
from ...core.fs.layout import outbox_folder
from ...core.model.ids import fingerprint

UNFILTERED = "_unfiltered"
"""This is in the file name of an alert to which the sink's filter has yet to be applied."""
_TARGET_KEYS = ("url", "argv", "path")
# These are the parts of a queue's name that may survive an edit of its sink, likeliest first.
_MATCHING_PARTS = ((0, 1), (0, 2), (0,))


def queue_of(sink: Sink) -> Path:
    """Return the folder of the sink's queue."""
    settings = msgspec.to_builtins(sink, order="sorted")
    kind = settings.pop("type")
    target = [settings.pop(key) for key in _TARGET_KEYS if key in settings]
    digests = (fingerprint(msgspec.json.encode(part).decode()) for part in (target, settings))
    return outbox_folder() / "-".join((kind, *digests))


def kind_of(queue: Path) -> str:
    return queue.name.split("-")[0]


def target_of(queue: Path) -> str:
    """Return a digest of the sink's URL, program or path."""
    return queue.name.split("-")[1]


def all_queues() -> list[Path]:
    folder = outbox_folder()
    named = (folder / name for name in names_in(folder) if name.count("-") == 2)
    return [queue for queue in named if queue.is_dir()]


def alert_files(queue: Path) -> list[str]:
    """Return the names of the files that each hold a waiting alert."""
    return [name for name in names_in(queue) if name.endswith(".json")]


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []


def waiting_phrase(queue: Path) -> str:
    count = len(alert_files(queue))
    return "1 alert waits" if count == 1 else f"{count:,} alerts wait"


def assign_queues(sinks: Sequence[Sink]) -> list[Path]:
    """Give each sink its queue, and return the queues that hold alerts but have no sink.

    A sink that was edited takes over the queue that it had before.
    """
    wanted, present = set(map(queue_of, sinks)), set(all_queues())
    for queue in present:
        remove_abandoned(queue, ".")
    new, orphans = wanted - present, present - wanted
    for parts in _MATCHING_PARTS:
        for shared in {_name_parts(queue, parts) for queue in new}:
            successors = {queue for queue in new if _name_parts(queue, parts) == shared}
            if former := {queue for queue in orphans if _name_parts(queue, parts) == shared}:
                _move_alerts(former, successors)
                new, orphans = new - successors, orphans - former
    for queue in new:
        flush(private_folder(queue).parent)
    stranded = sorted(filter(alert_files, orphans))
    for queue in orphans.difference(stranded):
        _remove(queue)
    return stranded


def _name_parts(queue: Path, parts: tuple[int, ...]) -> tuple[str, ...]:
    return tuple(queue.name.split("-")[part] for part in parts)


def _move_alerts(former: set[Path], successors: set[Path]) -> None:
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
        for file in (queue / name for queue in former for name in alert_files(queue)):
            replace_file(scratch / file.name, file.read_bytes())
        flush(scratch)
        flush(scratch.rename(successor).parent)
    for queue in former:
        _remove(queue)


def _remove(queue: Path) -> None:
    for file in queue.iterdir():
        file.unlink(missing_ok=True)
    queue.rmdir()

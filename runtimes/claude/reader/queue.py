"""Follows Claude Code's queue, which holds what a person types while the agent is busy.

A message enters with `enqueue`, and leaves in one of three ways. After `dequeue` it starts a turn,
and a `user` record repeats it. After `popAll` it is back in the input box, unsent. After `remove`
it joins the running turn, and a `queued_command` attachment repeats it. Releases up to 2.1.91 write
no such attachment, so there the queue has the only copy.
"""

from copy import copy
from zlib import crc32

from ....core.model.decoding import text_of
from ....core.model.ids import fingerprint
from ....core.model.times import parse_timestamp
from ...base.jsonl import Log
from ..prompts import request_in
from .records import Record
from .state import QueueEntry, RowLocation, State

_MAX_ENTRIES = 50
_JOINED_THE_TURN = (None, "absorbed_mid_turn")


def follow_operation(log: Log[Record, State], record: Record) -> None:
    """Apply a `queue-operation` record."""
    queue, text = log.state.queue, text_of(record.content)
    time = parse_timestamp(record.timestamp) or log.state.context.time
    if record.operation == "enqueue":
        request = request_in(text)
        entry = QueueEntry(_fingerprint(text), request and request.kind, log.out.position, time)
        queue.append(entry)
        if request:
            log.hold(_held_key(entry), record)
        _drop_entries(log, queue[:-_MAX_ENTRIES])
        return
    waiting = [entry for entry in queue if entry.stage == "waiting"]
    if record.operation == "popAll":
        _drop_entries(log, [entry for entry in waiting if entry.kind])
    elif entry := _entry_taken_by(waiting, record.operation, text):
        is_unrecorded = entry.kind == "typed" and not entry.has_attachment
        if record.operation == "dequeue" and entry.kind:
            entry.stage = "dequeued"
        elif record.operation == "remove" and is_unrecorded and record.reason in _JOINED_THE_TURN:
            entry.stage, entry.removed = "removed", time
        else:
            _drop_entries(log, [entry])


def note_attachment(log: Log[Record, State], text: str, *, is_prompt: bool) -> bool:
    """Match a `queued_command` attachment to its entry. Return False if it is recorded already."""
    queue, wanted = log.state.queue, _fingerprint(text)
    matches = [entry for entry in queue if entry.fingerprint == wanted and not entry.has_attachment]
    if is_prompt and not matches:
        # The attachment's text can differ from the queue's, as when it has a pasted image.
        matches = [entry for entry in queue if entry.stage == "removed"]
    if not matches:
        return True
    entry = min(matches, key=lambda entry: entry.stage != "removed")
    if entry.stage == "waiting":
        entry.has_attachment = True
    else:
        _drop_entries(log, [entry])
    return entry.stage != "recorded"


def note_prompt(log: Log[Record, State], text: str) -> bool:
    """Match a prompt that starts a turn to its entry. Return whether it waited for the agent."""
    queue, now = log.state.queue, log.state.context.time
    if not queue:
        return False
    record_removed(log)
    _drop_entries(log, [entry for entry in queue if entry.stage == "recorded"])
    wanted = _fingerprint(text)
    dequeued = [entry for entry in queue if entry.stage == "dequeued"]
    # Prompts that leave the queue together can be joined, so the text need not match.
    sources = [entry for entry in queue if entry.fingerprint == wanted][:1] or dequeued
    # A prompt goes straight in only if the queue is empty, so older entries ended with the process.
    _drop_entries(log, sources or [entry for entry in queue if entry.enqueued < now])
    return any(entry.waited_for_a_reply for entry in sources)


def note_reply(log: Log[Record, State]) -> None:
    """Take note that the agent wrote a reply at the current time."""
    for entry in log.state.queue:
        entry.waited_for_a_reply |= entry.enqueued <= log.state.context.time
    record_removed(log)


def record_removed(log: Log[Record, State]) -> None:
    """Record the prompts that joined the turn, if it has gone on without an attachment for them.

    The times decide, because the queue's records are written ahead of earlier replies.
    """
    context = log.state.context
    for entry in log.state.queue:
        if entry.stage != "removed" or not entry.removed or context.time < entry.removed:
            continue
        entry.stage = "recorded"
        enqueued = log.release(_held_key(entry))
        if enqueued and (request := request_in(text_of(enqueued.content))):
            # The record has no uuid, so a copy of it is known by its text and its time.
            location = RowLocation(copy(context), entry.position, crc32(entry.fingerprint.encode()))
            location.context.time = entry.enqueued
            key = f"queued {enqueued.timestamp or entry.position} {entry.fingerprint}"
            with location.revisited(log.out):
                log.out.prompt(key, request.text, kind="queued")


def forget_queue(log: Log[Record, State]) -> None:
    _drop_entries(log, log.state.queue[:])


def _entry_taken_by(waiting: list[QueueEntry], operation: object, text: str) -> QueueEntry | None:
    """Return the entry that an operation takes. Only newer releases give its text."""
    if text:
        wanted = _fingerprint(text)
        return next((entry for entry in waiting if entry.fingerprint == wanted), None)
    # A command cannot join a running turn, and a person's message goes before a program's.
    candidates = [entry for entry in waiting if operation == "dequeue" or entry.kind != "command"]
    return min(candidates, key=lambda entry: entry.kind is None, default=None)


def _drop_entries(log: Log[Record, State], entries: list[QueueEntry]) -> None:
    for entry in entries:
        log.state.queue.remove(entry)
        log.release(_held_key(entry))


def _held_key(entry: QueueEntry) -> str:
    return f"queue {entry.position}"


def _fingerprint(text: str) -> str:
    """Return a fingerprint of the person's words, without the context around them."""
    request = request_in(text)
    return fingerprint((request.text if request else text).strip())

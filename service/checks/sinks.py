"""Checks that each sink can choose and send its alerts, and that none are overdue."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from ...core.config.destinations import Sink, WebhookSink
from ...core.config.settings import load_config
from ...core.config.validation import suggestion
from ...core.errors import BeaconError
from ...core.fs.locks import is_locked
from ...forward.retry_after import pause_phrase
from ...forward.sinks.batches import due_batches
from ...forward.sinks.queues import alert_files, all_queues, queue_of
from ...forward.sinks.send import describe, headers_of
from ...forward.sinks.turn import lock_of, paused_until
from ...rules.library import load_installed
from ...store import reading
from ..alert_delivery import filter_problem
from ..alert_queues import count_waiting
from .check import Check


def check_sinks() -> Iterator[Check]:
    try:
        sinks = load_config().alerts.sinks
    except BeaconError:
        return  # The config check has already reported this.
    for number, sink in enumerate(sinks, 1):
        name = describe(number, sink)
        for problem in _problems(sink):
            yield Check("sinks", name, "warn", problem, "Do as the message says.")
        if retry_at := paused_until(queue_of(sink)):
            yield Check("sinks", name, "warn", f"it {pause_phrase(retry_at)}", "Wait until then.")
    if any(map(alert_files, all_queues())):
        yield from _check_outbox(sinks)


def _problems(sink: Sink) -> Iterator[str]:
    if problem := filter_problem(sink):
        yield problem
    if isinstance(sink, WebhookSink):
        try:
            headers_of(sink)
        except BeaconError as error:
            yield str(error)
    installed = load_installed().rules if sink.rules else {}
    for pattern in sink.rules or ():
        if not any(fnmatchcase(rule_id, pattern) for rule_id in installed):
            hint = suggestion(pattern, installed, max_listed=0) or "`beacon rules list` shows them."
            yield f'"{pattern}" in its rules matches no rule. {hint}'


def _check_outbox(sinks: Sequence[Sink]) -> Iterator[Check]:
    with reading() as database:
        count = count_waiting(sinks, database)
    distinct = {queue_of(sink): sink for sink in sinks}.values()
    if (overdue := count - sum(map(_on_their_way, distinct))) > 0:
        yield Check("sinks", "outbox", "warn", f"{overdue} alert(s) wait", "beacon alerts test")
    elif count:
        message = f"{count} alert(s) are being sent, or wait for a group or a digest"
        yield Check("sinks", "outbox", "ok", message)


def _on_their_way(sink: Sink) -> int:
    """Count the sink's alerts that are being sent, or whose time has not come."""
    queue = queue_of(sink)
    if not (count := len(alert_files(queue))) or is_locked(lock_of(queue)):
        return count
    return count - sum(map(len, due_batches(sink))) if sink.hold_seconds else 0

"""Turns each turn of a session into an OTLP trace.

The span of a tool call or a model call is sent with its event, and the root span when the turn
ends. All content comes from the batch, which is already filtered and stripped of text. The store is
asked only for ids and times, to find where turns begin and end.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.trace import Link, SpanContext, Status, StatusCode, TraceFlags

from ...core.model import event as ev
from ...core.model.channels import POLL
from ...core.model.ids import event_ids
from ...core.model.otlp_names import this_sender
from ...store import Database, reading
from ...store.change_feed import Changes
from .otlp_logs import SCOPE, as_attributes, event_attributes, nanoseconds, resource_of

_RESULTS = (ev.COMPLETED, ev.FAILED, ev.COMMAND, ev.READ, ev.MODIFIED, ev.MCP)
_ENDINGS = (ev.MESSAGE, ev.ERROR, "session.ended")
_TURN_ACTIONS = (*_RESULTS, *_ENDINGS, ev.PROMPT, ev.INVOKED, ev.REASONING)
MAX_MILLISECONDS = 7 * 86_400_000
_PROVIDERS = {
    "anthropic": ("claude",),
    "openai": ("gpt", "codex", "o1", "o3", "o4"),
    "gcp.gemini": ("gemini",),
    "deepseek": ("deepseek",),
    "x_ai": ("grok",),
}
"""The conventions' name for each provider, and the prefixes of its models' and agents' names."""


class _Step(NamedTuple):
    """The ids and the time of one fact in the store."""

    harness: str
    session_id: str
    event_id: str
    fact_id: str
    action: str
    timestamp: datetime
    revision: int
    host: str | None
    call_id: str | None
    source_harness: str | None
    source_session_id: str | None


def spans(changes: Changes, *, is_filtered: bool) -> list[ReadableSpan]:
    """Return the spans of the batch's calls, and the roots of the turns that it completes."""
    batch = {each.event.event_id: each.event for each in changes.events if each.is_fact}
    if not batch:
        return []
    with reading() as database:
        steps = _steps(database, {event.session_id for event in batch.values()})
        sources = {step.source_session_id for step in steps if step.source_session_id}
        prompts = [step for step in _steps(database, sources) if step.action == ev.PROMPT]
    found: list[ReadableSpan] = []
    sender = this_sender()
    for turn, following in _turns(steps):
        prompt = next(step for step in turn if step.action == ev.PROMPT)
        began = {step.call_id: step.timestamp for step in turn if step.action == ev.INVOKED}
        sent = [batch[step.event_id] for step in turn if step.event_id in batch]
        found += (
            _child_span(event, prompt, began.get(event.call_id), sender)
            for event in sent
            if event.action in (*_RESULTS, ev.USAGE)
        )
        last_action = [step.action for step in turn if step.action in _TURN_ACTIONS][-1]
        has_answer = last_action in _ENDINGS
        if not (has_answer or following):
            continue
        deciding = turn if has_answer or not following else [*turn, following]
        is_due = changes.after < max(step.revision for step in deciding) <= changes.until
        if sent if is_filtered else is_due:
            links = [
                _link(step, prompts)
                for step in turn
                if step.action == ev.HANDOFF and (step.event_id in batch or not is_filtered)
            ]
            error = "session_error" if last_action == ev.ERROR else None
            found.append(_root_span(prompt, turn[-1].timestamp, links, sender, error))
    return found


def _steps(database: Database, session_ids: set[str]) -> list[_Step]:
    """Read every fact of these sessions, in order."""
    rows = database.run(
        f"""SELECT {", ".join(_Step._fields)} FROM (
            SELECT * REPLACE (event_id::VARCHAR AS event_id, fact_id::VARCHAR AS fact_id)
            FROM facts WHERE session_id IN (SELECT unnest($ids::VARCHAR[])) AND session_id <> ''
        ) ORDER BY harness, session_id, timestamp, position""",
        ids=list(session_ids),
    )
    return [_Step(*row) for row in rows]


def _turns(steps: list[_Step]) -> Iterator[tuple[list[_Step], _Step | None]]:
    """Yield each turn with the prompt that follows it, if there is one.

    A session's first turn also holds what came before its prompt.
    """
    for _, session in groupby(steps, lambda step: (step.harness, step.session_id)):
        turn: list[_Step] = []
        has_prompt = False
        for step in session:
            if step.action == ev.PROMPT:
                if has_prompt:
                    yield turn, step
                    turn = []
                has_prompt = True
            turn.append(step)
        if has_prompt:
            yield turn, None


def _span_context(prompt_id: str, own_id: str) -> SpanContext:
    """Derive a span's ids from fact ids, so they are the same whichever channel reports first."""
    span_id = UUID(own_id).int % 2**64
    return SpanContext(UUID(prompt_id).int, span_id, False, TraceFlags(TraceFlags.SAMPLED))


def _link(handoff: _Step, prompts: list[_Step]) -> Link:
    """Return a link to the turn of the source session that the handoff continues."""
    harness, session_id = handoff.source_harness or "", handoff.source_session_id or ""
    source_prompts = [
        step for step in prompts if (step.harness, step.session_id) == (harness, session_id)
    ]
    before = [
        step for step in source_prompts if step.timestamp <= handoff.timestamp
    ] or source_prompts[:1]
    # The turns of a session on another machine are unknown here, but the id of its start is not.
    start = event_ids(POLL, harness, session_id, ev.STARTED, "start")[1]
    source = before[-1].fact_id if before else start
    attributes = as_attributes({"source_harness": harness, "source_session_id": session_id})
    return Link(_span_context(source, source), attributes)


def _required_attributes(
    operation: str, harness: str, model: str | None, error: str | None
) -> dict[str, str]:
    """Return the attributes that the conventions require.

    If the provider is unknown, the agent's name stands in for it.
    """
    providers = (
        name for name, starts in _PROVIDERS.items() if (model or harness).startswith(starts)
    )
    attributes = {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": next(providers, harness),
    }
    return attributes | ({"error.type": error} if error else {})


def _error_type(event: ev.Event) -> str | None:
    if not event.failed:
        return None
    return str(event.exit_code) if event.exit_code else "tool_error"


def _root_span(
    prompt: _Step, end: datetime, links: list[Link], sender: str, error: str | None
) -> ReadableSpan:
    return ReadableSpan(
        f"invoke_agent {prompt.harness}",
        _span_context(prompt.fact_id, prompt.fact_id),
        resource=resource_of(sender, prompt.host),
        attributes=as_attributes({"harness": prompt.harness, "session_id": prompt.session_id})
        | _required_attributes("invoke_agent", prompt.harness, None, error),
        status=Status(StatusCode.ERROR if error else StatusCode.UNSET),
        links=links,
        start_time=nanoseconds(prompt.timestamp),
        end_time=nanoseconds(end),
        instrumentation_scope=SCOPE,
    )


def _child_span(
    event: ev.Event, prompt: _Step, began: datetime | None, sender: str
) -> ReadableSpan:
    is_call = event.action == ev.USAGE
    operation, subject = ("chat", event.model) if is_call else ("execute_tool", event.tool_name)
    took = timedelta(milliseconds=min(max(event.duration_ms or 0, 0), MAX_MILLISECONDS))
    end = nanoseconds(event.timestamp)
    start = nanoseconds(began) if began else end - took // timedelta(microseconds=1) * 1000
    return ReadableSpan(
        f"{operation} {subject or ''}".strip(),
        _span_context(prompt.fact_id, event.fact_id),
        parent=_span_context(prompt.fact_id, prompt.fact_id),
        resource=resource_of(sender, event.host),
        attributes=event_attributes(event)
        | _required_attributes(operation, event.harness, event.model, _error_type(event)),
        status=Status(StatusCode.ERROR if event.failed else StatusCode.UNSET),
        start_time=min(max(start, 0), end),
        end_time=end,
        instrumentation_scope=SCOPE,
    )

"""Formats a page as JSON, in which control characters are escaped and not removed."""

from collections.abc import Iterator

from ...core.model.decoding import Json
from ...core.model.text import to_json
from .page import Page
from .steps import Step

_SESSION_FIELDS = (
    *("harness", "session_id", "title", "project", "directory", "branch"),
    *("parent_session_id", "relation"),
)


def as_json(page: Page) -> Iterator[str]:
    session = {name: getattr(page.session, name) for name in _SESSION_FIELDS}
    whole = {
        "session": session | {"started_at": page.started_at, "updated_at": page.updated_at},
        "from": page.origin,
        "notes": page.notes,
        "related": page.relatives,
        "total_steps": page.total,
        "steps": [_step(step, page.has_times) for step in page.steps],
    }
    yield to_json(whole, indent=2)


def _step(step: Step, has_times: bool) -> Json:
    """Return the fields that the step has. Only an unfolded one has its input, output and diff."""
    event = step.event
    fields: Json = {
        "number": step.number,
        "event_id": event.event_id,
        "timestamp": event.timestamp if has_times else None,
        "action": event.action,
        "kind": step.kind,
        "text": step.text,
        "tool_name": event.tool_name,
        "command": event.command,
        "file_path": event.file_path,
        "exit_code": event.exit_code,
        "outcome": step.outcome,
        "marked": step.is_marked or None,
    }
    if step.is_unfolded:
        fields |= {"tool_input": step.tool_input, "output": step.output, "diff": event.diff}
    return {name: value for name, value in fields.items() if value is not None}

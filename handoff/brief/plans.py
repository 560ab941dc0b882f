"""Finds the plan that the user last approved."""

import re
from typing import NamedTuple

from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from ...runtimes.plans import (
    PLAN_TOOLS,
    is_rejection,
    plan_in_approval,
    plan_in_call,
    plan_in_prompt,
    plan_in_reply,
)
from .timeline import Timeline

_APPROVES = re.compile(
    r"\W*(?:(?:yes|yeah|yep|ok|okay|sure|lgtm|approved|looks good|sounds good)\W*(?:please\W*)?$"
    r"|(?:(?:yes|ok|okay|please|now)\W+)*(?:implement|go ahead|do it|proceed)\b)",
    re.IGNORECASE,
)


class Plan(NamedTuple):
    text: str
    session: SessionKey
    approval: Event
    """The prompt or the tool result that approved it."""


def approved_plan(timeline: Timeline) -> Plan | None:
    """Return the newest plan that was approved in a tool call or a reply, or given as a prompt."""
    plan = proposed = None
    for event, history, _ in timeline.of(ev.PROMPT, ev.MESSAGE, ev.COMPLETED):
        text = None
        if event.action == ev.MESSAGE:
            proposed = plan_in_reply(event.message_text or "") or proposed
        elif event.action == ev.PROMPT and event.prompt_text and history.is_request(event):
            handed = plan_in_prompt(event.prompt_text)
            is_approval = proposed and _APPROVES.match(event.prompt_text[:200])
            text, proposed = (handed and handed.text) or (proposed if is_approval else None), None
        elif event.tool_name in PLAN_TOOLS and not is_rejection(event.output or ""):
            text = plan_in_approval(event.output or "") or plan_in_call(event.tool_input or "")
        if text and text.strip():
            plan = Plan(text.strip(), history.key, event)
    return plan

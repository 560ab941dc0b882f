"""Says why a session stopped, where its last events show that."""

import re
from collections.abc import Sequence

from ...core.model import event as ev
from ...core.model.event import Event
from ...runtimes.plans import PLAN_TOOLS, plan_in_call, plan_in_reply
from .history import History
from .markdown import code, fenced, head
from .replies import closing_question, ending

_USAGE_LIMIT = re.compile(
    r"(?:usage|rate|session|weekly|daily|monthly|hour|spend(?:ing)?|opus|sonnet)[ _-]?limit"
    r"|^limit reached|(?:hit|reached) your|out of (?:extra )?usage|quota|credit|token budget"
    r"|\b429\b|resource.exhausted|too many requests",
    re.IGNORECASE,
)
_QUESTION = re.compile(r'"question": ?"((?:[^"\\]|\\.)+)')
_ASKS_THE_USER = re.compile(r"ask_?(?:user|followup)|^(?:ask_)?question|user_input|^clarify", re.I)
_ESCAPE = re.compile(r"\\(.)")
_OF_A_TURN = (ev.MESSAGE, ev.INVOKED, ev.ERROR, ev.INTERRUPTED)


def events_of_turns(history: History) -> list[Event]:
    """Return the requests, messages, calls, errors and interruptions."""
    return [e for e in history.events if e.action in _OF_A_TURN or history.is_request(e)]


def why_it_stopped(
    history: History, events: Sequence[Event], length: int, plan_length: int
) -> list[str]:
    """Describe how `events_of_turns` end. A turn that ended with a plain reply needs no words."""
    end = next((at for at in reversed(range(len(events))) if events[at].action != ev.PROMPT), None)
    if end is None:
        return []
    last, has_new_request = events[end], end < len(events) - 1
    subject = "Before the last request, it" if has_new_request else "It"
    if last.action == ev.ERROR:
        return [f"{subject} stopped {_error(last.message_text, length)}"]
    if last.action == ev.INTERRUPTED:
        call = _call_cut_short(history, events[:end])
        during = f", at the call {_name(call, length)}" if call else ""
        sentence = f"{subject} stopped because the user interrupted it{during}."
        return [sentence, *_unapproved_plan(call, plan_length)]
    if has_new_request:
        return []
    if last.action == ev.MESSAGE:
        return _awaited_answer(last.message_text or "", length, plan_length)
    if not history.has_times or _results_of(history, last):
        return ["The record ends in the middle of a turn, with no closing message from the agent."]
    if questions := _questions_in(last):
        return [f"It stopped on a question that awaits an answer: {code(questions, 2 * length)}"]
    sentence = f"The record ends at a call that has no result: {_name(last, length)}."
    return [sentence, *_unapproved_plan(last, plan_length)]


def _error(text: str | None, length: int) -> str:
    if not text:
        return "on an error."
    cause = "at a usage limit, with this error" if _USAGE_LIMIT.search(text) else "on an error"
    return f"{cause}: {code(text, length)}"


def _awaited_answer(message: str, length: int, plan_length: int) -> list[str]:
    if plan := plan_in_reply(message):
        return ["It stopped on a plan that awaits approval.", *_proposal(plan, plan_length)]
    if not (question := closing_question(message)):
        return []
    what = "a question that awaits an answer" if "?" in question else "an offer or a request"
    return [f"It stopped on {what}: {code(ending(question, 2 * length), 3 * length)}"]


def _results_of(history: History, call: Event) -> list[Event]:
    return [e for e in history.events if e.call_id == call.call_id and e.action != ev.INVOKED]


def _call_cut_short(history: History, before: Sequence[Event]) -> Event | None:
    """Return the call that came just before an interruption, unless it had succeeded."""
    if not before or before[-1].action != ev.INVOKED:
        return None
    results = _results_of(history, before[-1])
    is_cut = all(
        result.action == ev.FAILED or (result.action == ev.COMMAND and result.exit_code is None)
        for result in results
    )
    return before[-1] if is_cut else None


def _name(call: Event, length: int) -> str:
    arguments = "" if call.tool_name in PLAN_TOOLS else call.tool_input or ""
    subject = call.command or call.file_path or _questions_in(call) or arguments
    return code(f"{call.tool_name or ''} {subject}", length)


def _questions_in(call: Event) -> str:
    if not _ASKS_THE_USER.search(call.tool_name or ""):
        return ""
    asked = " ".join(_QUESTION.findall(call.tool_input or ""))
    return _ESCAPE.sub(lambda escape: " " if escape[1] in "nt" else escape[1], asked)


def _unapproved_plan(call: Event | None, length: int) -> list[str]:
    is_plan = call and call.tool_name in PLAN_TOOLS
    return _proposal(plan_in_call(call.tool_input or ""), length) if call and is_plan else []


def _proposal(plan: str, length: int) -> list[str]:
    label = "It had proposed this plan, and this session records no approval of it:"
    return [f"{label}\n{fenced(head(plan, length))}"] if plan and length else []

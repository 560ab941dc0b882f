"""Recognises the plans that agents write, and the prompts that start a session from a plan."""

import re
from typing import NamedTuple

from ..core.model.decoding import as_object, as_text
from ..core.model.event import SessionKey
from ..core.regex import lazy_regex

PLAN_TOOLS = ("ExitPlanMode", "exit_plan_mode")
"""The tools whose argument `plan` is a plan for the user to approve."""

_OPENING = lazy_regex(
    r"\s*(?:(?:please )?implement (?:the following|this) plan:"
    r"|A previous agent produced the plan below[^\n]*)",
    re.IGNORECASE,
)
_POINTER = "read the full transcript at:"
_POINTER_OPENING = "If you need specific details"
_TRANSCRIPT = lazy_regex(r"[/\\]([\w-]{1,200})\.jsonl\b")
_PLAN_IN_CUT_JSON = lazy_regex(r'"plan":"(.*?)(?:","\w+":|"\}\Z|\Z)', re.DOTALL)
_PLAN_FILE = lazy_regex(r'"plan_(?:path|filename)":"([^"]+)"')
_APPROVED_PLAN = lazy_regex(r"^## Approved Plan[^\n]*\n", re.MULTILINE)
_REJECTION = lazy_regex(r"[^\n]{0,40}\b(?:rejected|not approved|declined|cancell?ed)", re.I)
_ESCAPE = lazy_regex(r"\\(?:[nrt]|(.))")


class HandedPlan(NamedTuple):
    """The plan in a prompt that asks for it to be carried out."""

    text: str
    source: SessionKey | None
    """The session that wrote it, if the prompt says so. Only Claude Code's does."""


def plan_in_prompt(prompt: str) -> HandedPlan | None:
    """Return the plan, if the prompt is one with which an agent starts on an approved plan."""
    if not (opening := _OPENING.match(prompt)):
        return None
    # The plan may quote an earlier pointer, so the last one counts.
    plan, pointer, path = prompt[opening.end() :].rpartition(_POINTER)
    if not pointer:
        return HandedPlan(path.strip(), None)
    plan = plan.rpartition(_POINTER_OPENING)[0] or plan
    named = _TRANSCRIPT.search(path.strip().partition("\n")[0])
    is_readable = named and "REDACTED" not in named[1]
    return HandedPlan(plan.strip(), ("claude_code", named[1]) if named and is_readable else None)


def plan_in_reply(reply: str) -> str | None:
    """Return the plan that Codex proposes in a reply."""
    return reply.partition("<proposed_plan>")[2].partition("</proposed_plan>")[0] or None


def plan_in_arguments(tool_input: str) -> str:
    """Return the plan in a tool's stored arguments. Those of a long plan have lost their middle."""
    if plan := as_text(as_object(tool_input).get("plan")):
        return plan
    cut = _PLAN_IN_CUT_JSON.search(tool_input)
    return _ESCAPE.sub(lambda escape: escape[1] or "\n", cut[1]) if cut else ""


def plan_in_call(tool_input: str) -> str:
    """Return the plan that a call put to the user. Gemini CLI only names the file that holds it."""
    file = _PLAN_FILE.search(tool_input)
    return plan_in_arguments(tool_input) or (f"The plan is in the file {file[1]}" if file else "")


def plan_in_approval(output: str) -> str:
    """Return the plan that Claude Code repeats when it is approved, with the user's edits."""
    heading = _APPROVED_PLAN.search(output)
    return output[heading.end() :] if heading else ""


def is_rejection(output: str) -> bool:
    """Return whether a plan tool's result is a refusal. Not every runtime marks one as an error."""
    return bool(_REJECTION.match(output))

"""Finds a person's words in a Codex user message, for rollouts, hooks and OTLP alike."""

import re
from collections.abc import Container
from typing import NamedTuple

from ...core.model.answers import answer_text
from ...core.model.decoding import BAD_DATA, Json, as_list, as_object, as_text, decode, text_of
from ...core.model.event import PromptKind

TITLE_REQUEST = "Generate a concise, single-line task title"

_INJECTED_TAGS = """
    agent_message_board_notification apps_instructions codex_delegation codex_internal_context
    collaboration_mode command_sessions current_time_reminder environment_context
    external_codex_apps_open_page goal_context heartbeat hook_prompt ide_opened_file ide_selection
    image_resize_notice in-app-browser-context model_switch recommended_plugins side_conversation
    skill skills_instructions startup_context subagent_notification system-reminder turn_aborted
    user_action user_instructions user_shell_command
"""
_INJECTED_TAG = re.compile(rf"\s*<({'|'.join(_INJECTED_TAGS.split())})(?: [^<>]*)?>")
_INJECTED_OPENINGS = (
    TITLE_REQUEST,
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",
    "Approved command prefix saved:",
    "Continue working toward the active thread goal.",
    "Generate a file named AGENTS.md that serves as a contributor guide",
    "Review the current code changes (staged, unstaged, and untracked files) and provide",
    "Side conversation boundary.",
    "The following is the Codex agent history",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged for potentially high-risk cyber activity",
    "You are performing a CONTEXT CHECKPOINT COMPACTION",
)
_INJECTED_FORMS = re.compile(
    r"Automation: .*\nAutomation ID: "
    r"|Message Type: [A-Z_]+\n"
    r'|\{"author": ?"/root'
    r"|Review the code changes against the base branch '[^'\n]*'\. (?:The merge base|Start by)"
    r"|Review the code changes introduced by commit \w+.{0,500}Provide prioritized"
)
# An editor or the desktop app puts sections such as "# Files mentioned by the user:" first.
_CONTEXT_OPENING = re.compile(r"##? [^\n]*:\r?\n|<[a-z]+[-_]")
_REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_CONTEXT_ONLY = ("# Files mentioned by the user:", "# Context from my IDE setup:")
_SECTION = re.compile(r"^(?=##? )", re.MULTILINE)
_SKILL = re.compile(r"\[\$([\w:.-]+)\]\([^()\n]*SKILL\.md\)|\$([\w:-]+)")


class Said(NamedTuple):
    text: str
    kind: PromptKind = "typed"


def words_in(message: str, skills: Container[str] = ()) -> Said | None:
    """Return what the person said, or None if a program wrote the whole message.

    `skills` names the skills that Codex loaded for the message. Without it, `$name` is only text.
    """
    text = _without_context(message)
    start = text.lstrip()
    if start.startswith(_INJECTED_OPENINGS + _CONTEXT_ONLY) or _INJECTED_FORMS.match(start):
        return None
    if start.startswith("<send_user_message_question_reply>"):
        replies = _objects_in(start, "send_user_message_question_reply")
        pairs = ((text_of(each.get("question")), text_of(each.get("answer"))) for each in replies)
        if answers := answer_text(pairs):
            return Said(answers, "answer")
    if start.startswith("<realtime_delegation>"):
        text = _inside(start, "input").strip()
    if (skill := _SKILL.match(start)) and (skill[1] or skill[2] in skills):
        return Said(f"/{skill[1] or skill[2]}{start[skill.end() :]}".rstrip(), "command")
    return Said(text) if text.strip() else None


def skill_loaded_by(block: str) -> str | None:
    """Return the name of the skill whose instructions this block of a user message holds."""
    return as_text(_inside(block, "name")) if block.startswith("<skill>") else None


def answers_to(arguments: Json, output: str) -> str:
    """Return the answers to a `request_user_input` call, each after its question."""
    answers = as_object(as_object(output).get("answers"))
    pairs: list[tuple[str, str]] = []
    for question in map(as_object, as_list(arguments.get("questions"))):
        chosen = as_list(as_object(answers.pop(str(question.get("id")), None)).get("answers"))
        words = [
            answer.removeprefix("user_note: ") for answer in filter(None, map(as_text, chosen))
        ]
        pairs.append((text_of(question.get("question")), "\n".join(words)))
    return answer_text(pairs)


def _without_context(message: str) -> str:
    """Remove the blocks and sections that a program put before the request."""
    at = 0
    while tag := _INJECTED_TAG.match(message, at):
        end = message.find(closing := f"</{tag[1]}>", tag.end())
        if end < 0:
            if message.startswith("\n", tag.end()):
                return ""
            break
        at = end + len(closing)
    text = message[at:].lstrip() if at else message
    if _CONTEXT_OPENING.match(start := text.lstrip()) or _REQUEST_HEADING.match(start):
        *context, request = _REQUEST_HEADING.split(start)
        if context:
            return "\n\n".join(filter(None, [*_comments_in(context[0]), request.strip()]))
    return text


def _comments_in(context: str) -> list[str]:
    """Return the notes that the person attached to lines of a diff or of a reply."""
    comments = [
        section.partition("\nComment:\n")[2].strip()
        for section in _SECTION.split(context)
        if section.startswith("## User Comment")
    ]
    notes = _objects_in(context, "response-annotations")
    return comments + [text_of(note.get("annotation")) for note in notes]


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def _objects_in(text: str, tag: str) -> list[Json]:
    try:
        value = decode(_inside(text, tag))
    except (ValueError, *BAD_DATA):
        return []
    return [as_object(each) for each in as_list(value) or [value]]

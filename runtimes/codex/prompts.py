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
    "Another language model started to solve this problem",
    "Approved command prefix saved:",
    "Continue working toward the active thread goal.",
    "Generate a file named AGENTS.md that serves as a contributor guide",
    "Review the current code changes (staged, unstaged, and untracked files) and provide",
    "Side conversation boundary.",
    "The following is the Codex agent history",
    "You are performing a CONTEXT CHECKPOINT COMPACTION",
)
_INJECTED_FORMS = re.compile(
    r"Automation: .*\nAutomation ID: "
    r"|# AGENTS\.md instructions(?: for (?:[/~.\\]|\w+:).*)?\r?(?:\n|\Z)"
    r"|# AGENTS\.md instructions.*\s*<INSTRUCTIONS>"
    r"|# (?:Files mentioned by the user|Context from my IDE setup):\r?(?:\n|\Z)"
    # A person who pastes one of these warnings adds a line or a question.
    r"|Warning: (?:apply_patch was requested via|The maximum number of unified exec processes"
    r"|Your account was flagged for potentially high-risk cyber activity)[^\n?]*+\s*\Z"
    r"|Message Type: [A-Z_]+\n(?:Task name|Sender|Payload):"
    r'|\{"author": ?"/root'
    r"|Review the code changes against the base branch '[^'\n]*'\. (?:The merge base|Start by)"
    r"|Review the code changes introduced by commit \w+.{0,500}Provide prioritized"
)
_CONTEXT_HEADINGS = (
    r"Context from my IDE setup|Selected text|(?:Files|Applications) \w+ by the user",
    r"Response annotations|(?:Diff|Browser) comments|Review findings|Code review guidelines",
    r"MCP app context|Chrome tabs|In app browser(?: \(IAB\))?|Worktree instructions",
    r"Failing PR checks|Pull request (?:fix|merge task|merge conflict)|Auto resolve merge",
    r"(?:Prior conversation|Referenced chats) with Codex|Referenced ChatGPT conversation",
)
"""The sections that Codex's editor extension and desktop app put before the request."""
_CONTEXT_OPENING = re.compile(
    rf"##? (?:{'|'.join(_CONTEXT_HEADINGS)}):\r?\n|## My request(?: for Codex)?:"
    r"|<(?:page-comment-context|response-annotations)[ >]"
)
_OLDER_REQUEST_HEADING = re.compile(r"^## My request for Codex:", re.MULTILINE)
_REQUEST_HEADING = re.compile(r"^## My request:", re.MULTILINE)
_QUOTED_CONVERSATION = re.compile(r"^## (?:Prior conversation|Referenced [Cc]hat)", re.MULTILINE)
_COMMENT_HEADING = re.compile(r"## (?:User Comment|Comment|Requested annotation) \d")
_START_OF_DATA = re.compile(r"\n\s*[<{]")
_SECTION = re.compile(r"^(?=##? )", re.MULTILINE)
_SKILL = re.compile(r"\[\$([\w:.-]+)\]\([^()\n]*SKILL\.md\)|\$([\w:-]+)")


class Request(NamedTuple):
    """The text of a prompt, and how the person gave it."""

    text: str
    kind: PromptKind = "typed"


def request_in(message: str, skills: Container[str] = ()) -> Request | None:
    """Return what the person said, or None if a program wrote the whole message.

    `skills` names the skills that Codex loaded for the message. Without it, `$name` is only text.
    """
    text = _without_context(message)
    start = text.lstrip()
    if start.startswith(_INJECTED_OPENINGS) or _INJECTED_FORMS.match(start):
        return None
    if start.startswith("<send_user_message_question_reply>"):
        replies = _objects_in(start, "send_user_message_question_reply")
        pairs = ((text_of(each.get("question")), text_of(each.get("answer"))) for each in replies)
        if answers := answer_text(pairs):
            return Request(answers, "answer")
    if start.startswith("<realtime_delegation>") and "</realtime_delegation>" in start:
        text = _text_in_tag(start, "input").strip()
    if (skill := _SKILL.match(start)) and (skill[1] or skill[2] in skills):
        return Request(f"/{skill[1] or skill[2]}{start[skill.end() :]}".rstrip(), "command")
    return Request(text) if text.strip() else None


def skill_loaded_by(block: str) -> str | None:
    """Return the name of the skill whose instructions this block of a user message holds."""
    return as_text(_text_in_tag(block, "name")) if block.startswith("<skill>") else None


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
            if _START_OF_DATA.match(message, tag.end()):
                return ""
            break
        # A tag with a one-word name can be the person's own XML, at the start of a sentence.
        is_inline = "\n" not in message[tag.end() : end] and message.startswith(f"{closing} ", end)
        if is_inline and tag[1].isalpha():
            break
        at = end + len(closing)
    text = message[at:].lstrip() if at else message
    if _CONTEXT_OPENING.match(start := text.lstrip()) and (heading := _request_heading(start)):
        context, request = start[: heading.start()], start[heading.end() :]
        return "\n\n".join(filter(None, [*_comments_in(context), request.strip()]))
    return text


def _request_heading(text: str) -> re.Match[str] | None:
    """Find the heading that ends the context.

    The context can quote an earlier message's heading, and a person can type "## My request:" too.
    """
    if older := list(_OLDER_REQUEST_HEADING.finditer(text)):
        return older[-1]
    if headings := list(_REQUEST_HEADING.finditer(text)):
        return headings[-1 if _QUOTED_CONVERSATION.search(text, 0, headings[0].start()) else 0]
    return None


def _comments_in(context: str) -> list[str]:
    """Return the notes that the person attached to lines of a diff or of a reply."""
    comments = [
        section.partition("\nComment:\n")[2].strip()
        for section in _SECTION.split(context)
        if _COMMENT_HEADING.match(section)
    ]
    notes = _objects_in(context, "response-annotations")
    return comments + [text_of(note.get("annotation")) for note in notes]


def _text_in_tag(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def _objects_in(text: str, tag: str) -> list[Json]:
    """Return the JSON object, or the list of them, that is inside a tag."""
    try:
        value = decode(_text_in_tag(text, tag))
    except (ValueError, *BAD_DATA):
        return []
    return [as_object(each) for each in as_list(value) or [value]]

"""Decide what a person said to Cline, for the reader and the plugin alike."""

import re

from ...core.model.decoding import Json, as_list, as_object, as_text, text_of
from ..base.tools import ToolCall
from ..base.user_input import UserInput, answer_input, command_input

QUESTION_TOOLS = ("ask_question", "ask_followup_question")

_WRAPPER = re.compile(r"\s*<(user_input|user_command)(\s[^>]*)?>(.*)</\1>", re.DOTALL)
_SLASH = re.compile(r'\bslash="([^"]+)"')
_MODE_NOTICE = re.compile(r"<mode_notice>[^<]*</mode_notice>\s*")
_TEAM_COMMAND = "spawn a team of agents for the following task:"
_NOTICE_KINDS = (
    *("compaction_summary", "auto_compaction", "manual_compaction", "compaction_budget_emergency"),
    *("completion_reminder", "loop_detection_notice", "mistake_stop_notice", "recovery_notice"),
)
_BARE_NOTICES = (
    *("[SYSTEM]", "[MAILBOX]", "<hook_context", "<environment_details>"),
    "Previous turn ended unexpectedly. Continue",
    "Your previous response was cut off because it reached",
)
_WRAPPED_NOTICES = (
    "System-delivered teammate async run updates:",
    "The user approved switching to act mode. Continue with the approved plan now.",
)
"""Cline puts these notices in the same tags as a person's words."""

_REFUSALS = ("This tool call was rejected by the user", "The user denied")


def is_wrapped(text: str) -> bool:
    """Return whether the text is in the tags that Cline 3 puts around a prompt."""
    return bool(_WRAPPER.match(text))


def input_in(message: Json) -> UserInput:
    """Return the person's words in a user message."""
    metadata, content = as_object(message.get("metadata")), message.get("content")
    if metadata.get("displayRole") in ("system", "status") or metadata.get("kind") in _NOTICE_KINDS:
        return UserInput()
    blocks = [as_object(block) for block in as_list(content)]
    texts = [text_of([block]) for block in blocks if block.get("type") == "text"]
    texts = texts or [as_text(content) or ""]
    wrapped = list(filter(is_wrapped, texts))
    # A message that starts no run is either Cline's reminder or a person steering the current run.
    is_mid_run = metadata.get("userRunSpan") == 0
    found = [said for said in map(input_in_text, wrapped or texts) if said.text]
    if not found or (is_mid_run and not wrapped):
        return UserInput()
    said = UserInput("\n".join(said.text for said in found), found[0].kind)
    return said.queued() if is_mid_run else said


def input_in_text(text: str) -> UserInput:
    """Return the person's words in one block of text."""
    if text.startswith(_BARE_NOTICES):
        return UserInput()
    command = None
    # A command's wrapper may be inside that of the prompt.
    for _ in range(2):
        if wrapper := _WRAPPER.match(text):
            text, command = wrapper[3], _SLASH.search(wrapper[2] or "") or command
        text = _MODE_NOTICE.sub("", text)
    if text.startswith(_WRAPPED_NOTICES):
        return UserInput()
    if text.startswith("[TASK RESUMPTION]"):
        return UserInput(_text_in_tag("user_message", text))
    if text.startswith(_TEAM_COMMAND):
        return command_input("team", text.removeprefix(_TEAM_COMMAND))
    return command_input(command[1], text) if command else UserInput(text)


def input_in_result(call: ToolCall, content: object, *, is_error: bool) -> UserInput:
    """Return a person's answer to a question, or the words with which they refused a call."""
    if is_error:
        error = as_text(as_object(content).get("error")) or text_of(content)
        feedback = _text_in_tag("feedback", error) if error.startswith(_REFUSALS) else ""
        return UserInput(feedback, "feedback")
    if call.name in QUESTION_TOOLS:
        return answer_input([(text_of(call.arguments.get("question")), text_of(content))])
    return UserInput()


def _text_in_tag(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()

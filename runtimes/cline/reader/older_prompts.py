"""Find what a person said in an older task, where their words are in tags within plain text."""

import re
from typing import Any

import re2  # pyright: ignore[reportMissingTypeStubs]

from ....core.model.decoding import text_of
from ...base.tools import ToolCall
from ...base.user_input import UserInput, answer_input, command_input
from .markup import MESSAGE_TOOLS, NEVER_RAN

_TAGS = ("task", "feedback", "user_message", "answer")
# With `re`, this would search the rest of the text again for each opening that has no end.
_RE2: Any = re2
_TAGGED = _RE2.compile("|".join(rf"(?sm:^<{tag}>(?:\n(.*?)\n|(.*?))</{tag}>)" for tag in _TAGS))
_INSTRUCTIONS = re.compile(
    r'\s*<explicit_instructions type="([^"]+)">.*?</explicit_instructions>\s*', re.DOTALL
)
_BUILT_IN_COMMANDS = (
    *("new_task", "condense", "summarize_task", "new_rule", "report_bug"),
    *("deep-planning", "explain_changes"),
)
_INJECTED = (
    *("<environment_details>", "<hook_context", "<file_content"),
    "This session is being continued from a previous conversation",
)
_MAY_HOLD_FEEDBACK = (*NEVER_RAN, "The user ", "Command is still running")


def older_input_in(text: str, result_of: ToolCall | None) -> tuple[str, UserInput]:
    """Return the tagged words, which identify the prompt, and the prompt that they make.

    Tags in a file, in a command's output or in a workflow's instructions are not a person's.
    """
    is_output = result_of and result_of.name not in MESSAGE_TOOLS
    if text.startswith(_INJECTED) or (is_output and not text.startswith(_MAY_HOLD_FEEDBACK)):
        return "", UserInput()
    instructions = _INSTRUCTIONS.match(text)
    if not (found := _TAGGED.search(text[instructions.end() :] if instructions else text)):
        return "", UserInput()
    typed = "".join(found.groups(""))
    if instructions and instructions[1] not in _BUILT_IN_COMMANDS:
        return typed, command_input(instructions[1], typed)
    if found[0].startswith("<answer>"):
        question = text_of(result_of.arguments.get("question")) if result_of else ""
        return typed, answer_input([(question, typed)])
    return typed, UserInput(typed, "feedback" if found[0].startswith("<feedback>") else "typed")

"""Tell what a person said from what Gemini CLI, or its fork Qwen Code, sent in their name.

The readers and the OTLP mapper all decide here, so that they agree.
"""

import re
from typing import NamedTuple

from ...core.model.event import PromptKind

_CONTEXT = re.compile(
    r"\s*<(session_context|hook_context|system_note|system-reminder|task-notification"
    r"|qwen:[a-z-]{1,40}-context)>.*?</\1>\s*",
    re.S,
)
_ATTACHED_FILES = "--- Content from referenced files ---"
_STEERING = ("User steering update:\n<user_input>\n", "User hints:\n<user_input>\n")
_MID_TURN = "[User message received during tool execution]: "
_CONTINUATIONS = ("Please continue.", "System: Please continue.")
_INJECTED_OPENINGS = (
    "This is the Gemini CLI. We are setting up the context for our chat.",
    "This is the Qwen Code. We are setting up the context for our chat.",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Potential loop detected.",
    "[System: You ",
    "Background execution update:\n<background_output>",
    "[Background command completed ",
    # This is the prompt that the built-in /init sends.
    "You are an AI agent that brings the power of Gemini directly into the terminal.",
)
_SHELL_OPENING = "I ran the following shell command:\n```sh\n"
_SHELL_RESULT = "\n```\n\nThis produced the following result:\n```\n"
_SLASH_COMMAND = re.compile(r"/([A-Za-z][\w:.-]*)(?:\s|\Z)")
_BUILT_IN_COMMANDS = frozenset(
    """about advisor agents approval-mode arena auth bashes branch btw bug bug-memory cd chat clear
    commands compact compress compress-fast config context copy corgi delete diff dir directory docs
    doctor editor effort exit export export-session extensions footer fork help history hooks ide
    init insight language logout mcp memory model new permissions plan policies privacy quit recap
    rename reset restore resume rewind settings setup-github shells shortcuts skills stats status
    statusline summarize summary tasks terminal-setup theme tools trust update upgrade usage vim
    voice""".split()  # noqa: SIM905
)
_TOP_FOLDERS = ("bin", "dev", "etc", "home", "mnt", "opt", "root", "srv", "tmp", "usr", "var")


class Prompt(NamedTuple):
    kind: PromptKind
    text: str


def prompt_in(parts: list[str], shown: str = "") -> Prompt | None:
    """Return the person's words in the text parts of a user message, if it has any.

    `shown` is the input as it was typed, which the runtime keeps when it sends something else.
    """
    texts = [
        text
        for text in without_injections(parts)
        if not (is_summary(text) or shell_command_in(text))
    ]
    if hints := [hint for text in texts if (hint := steering_in(text))]:
        return Prompt("queued", "\n".join(hints))
    sent = "\n".join(texts)
    # A continuation is stored with the `shown` text of the prompt that began its turn.
    if not sent.strip() or (sent in _CONTINUATIONS and shown.strip() != sent):
        return None
    text = shown or sent
    command = _SLASH_COMMAND.match(text)
    if not command or command[1] in _TOP_FOLDERS:
        return Prompt("typed", text)
    if command[1] not in _BUILT_IN_COMMANDS:
        return Prompt("command", text.strip())
    # A built-in command such as /plan passes its arguments on as a prompt.
    return Prompt("typed", sent) if text[command.end() :].strip() == sent.strip() else None


def without_injections(parts: list[str]) -> list[str]:
    """Return the parts without the context, notices and files that the runtime added."""
    texts: list[str] = []
    for part in parts:
        start = 0
        while context := _CONTEXT.match(part, start):
            start = context.end()
        text, has_files, _ = part[start:].partition(_ATTACHED_FILES)
        if text.strip() and not text.lstrip().startswith(_INJECTED_OPENINGS):
            texts.append(text.rstrip() if has_files else text)
        if has_files:
            break
    return texts


def is_summary(text: str) -> bool:
    """Return whether the text is the summary of a compressed chat.

    The model that writes the summary may think aloud or open a code block first.
    """
    opening = text.lstrip()
    if opening.startswith(("<scratchpad>", "```xml")):
        return "<state_snapshot>" in opening
    return opening.startswith("<state_snapshot>")


def steering_in(text: str) -> str | None:
    """Return the words of a message that was typed while the agent was working."""
    if text.startswith(_STEERING):
        return text.partition("<user_input>\n")[2].rpartition("\n</user_input>")[0]
    opening = text.lstrip()
    return opening.removeprefix(_MID_TURN) if opening.startswith(_MID_TURN) else None


def shell_command_in(text: str) -> tuple[str, str] | None:
    """Return the command and the output from the report of a command that the person ran."""
    if not text.startswith(_SHELL_OPENING):
        return None
    command, has_result, output = text.removeprefix(_SHELL_OPENING).partition(_SHELL_RESULT)
    return (_unescaped(command), _unescaped(output.removesuffix("\n```"))) if has_result else None


def _unescaped(text: str) -> str:
    return re.sub(r"\\([\\`])", r"\1", text)

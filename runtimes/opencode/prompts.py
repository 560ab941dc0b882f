"""Decide what a person said to OpenCode or Kilo, for the reader and the plugin alike."""

import re

from ...core.model.decoding import Json, as_list, as_object, as_text, text_of
from ..base.tools import ToolCall
from ..base.user_input import UserInput, answer_input, command_input

_QUOTED_BY_RUN = re.compile(r'"((?:\\"|[^"])*+)"\n?')
_CONTEXT_TAGS = ("system-reminder", "environment_details")
_SKILL_FOOTER = re.compile(
    r"\n\nBase directory for this skill: ([^\n]+)\nRelative paths in this skill [^\n]*"
)
_FEEDBACK = re.compile(
    r"(?:\w*Error: )?The user rejected permission [^\n:]* with the following feedback: "
)

# The oh-my-opencode plugin sends its own messages as a person would, and rewrites the person's.
_PLUGIN_NOTICES = ("[SYSTEM DIRECTIVE:", "[SYSTEM REMINDER", "[BACKGROUND TASK ")
_PLUGIN_MARK = re.compile(r"^<!-- OMO_INTERNAL_INITIATOR -->$", re.MULTILINE)
_PLUGIN_MODES = ("[search-mode]", "[analyze-mode]", "<ultrawork-mode>")
_PLUGIN_COMMAND = re.compile(r"<auto-slash-command>\s*# /(\S+) Command\n")
_PLUGIN_ARGUMENTS = re.compile(
    r"\n\*\*User Arguments\*\*: (.*?)(?:\n\n\*\*(?:Model|Agent|Scope)\*\*: |\Z)", re.DOTALL
)


def input_in(parts: list[Json]) -> UserInput:
    """Return the person's words in the parts of a user message."""
    visible = [part for part in parts if not part.get("synthetic") and not part.get("ignored")]
    texts = (as_text(part.get("text") or part.get("prompt")) or "" for part in visible)
    text = _unquoted("\n".join(filter(None, map(_without_injections, texts))))
    for part in visible:
        if part.get("type") == "subtask" and (name := as_text(part.get("command"))):
            # OpenCode keeps only the filled-in template, which holds the arguments.
            return command_input(name, text)
    if command := _PLUGIN_COMMAND.match(text):
        arguments = _PLUGIN_ARGUMENTS.search(text)
        return command_input(command[1], arguments[1] if arguments else "")
    if skill := _SKILL_FOOTER.search(text):
        # A skill has the name of its folder.
        return command_input(re.split(r"[/\\]", skill[1])[-1], text[skill.end() :])
    if not text and any(str(part.get("mime")).startswith("image/") for part in visible):
        return UserInput("[image]")
    return UserInput(text)


def feedback_in(error: str | None) -> UserInput:
    """Return the words that a person typed when refusing a call."""
    found = _FEEDBACK.match(error or "")
    return UserInput(found.string[found.end() :], "feedback") if found else UserInput()


def answers_in(call: ToolCall, metadata: Json) -> UserInput:
    """Return a person's answers, if the call was to the `question` tool."""
    if call.name != "question":
        return UserInput()
    questions, answers = as_list(call.arguments.get("questions")), as_list(metadata.get("answers"))
    return answer_input(
        (text_of(as_object(asked).get("question")), ", ".join(filter(as_text, as_list(chosen))))
        for asked, chosen in zip(questions, answers, strict=False)
    )


def _without_injections(text: str) -> str:
    if text.startswith(_PLUGIN_MODES):
        text = text.rpartition("</ultrawork-mode>")[2].partition("\n\n---\n\n")[2] or text
    if text.lstrip().startswith(_PLUGIN_NOTICES) or _PLUGIN_MARK.search(text):
        return ""
    for tag in _CONTEXT_TAGS:
        text = _without_blocks(text, f"<{tag}>", f"</{tag}>")
    return text


def _without_blocks(text: str, opening: str, closing: str) -> str:
    """Remove the blocks that begin a line. A person may mention the tag within a sentence."""
    first, *others = f"\n{text}".split(f"\n{opening}")
    if not others:
        return text
    kept = (
        piece.partition(closing)[2] if closing in piece else f"\n{opening}{piece}"
        for piece in others
    )
    return "".join([first, *kept]).strip()


def _unquoted(prompt: str) -> str:
    """Remove the quotes that `opencode run` puts around an argument with a space in it."""
    quoted = " " in prompt and _QUOTED_BY_RUN.fullmatch(prompt)
    return quoted[1].replace('\\"', '"') if quoted else prompt

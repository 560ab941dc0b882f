"""Decide what a person said to pi. What extensions inject has a role of its own."""

import re

import msgspec

from ....core.model.decoding import Json, as_list, as_object, decode, text_of
from ...base.user_input import UserInput, answer_input, command_input
from .records import Message

_SKILL = re.compile(r'<skill name="([^"]+)" location="[^"]+">\n.*?\n</skill>(?:\n\n|\Z)', re.DOTALL)
_ATTACHED_FILE = re.compile(r'<file name="([^"]+)">(?:[^\n]*?|\n.*?\n)</file>(?:\n|\Z)', re.DOTALL)
_SUMMARIES = (
    "The conversation history before this point was compacted into the following summary:",
    "The following is a summary of a branch that this conversation came back from:",
)


def input_in(message: Message) -> UserInput:
    """Return the person's words in a user message."""
    text = message.text()
    if text.startswith(_SUMMARIES):
        return UserInput()
    if skill := _SKILL.match(text):
        return command_input(f"skill:{skill[1]}", text[skill.end() :])
    if not text and any(block.type == "image" for block in message.blocks()):
        return UserInput("[image]")
    return UserInput(_without_attached_files(text))


def answers_in(result: Message) -> UserInput:
    """Return a person's answers, if the result is from one of the question tools that pi ships."""
    if result.tool_name not in ("question", "questionnaire") or result.is_error:
        return UserInput()
    details = _details(result.details)
    if result.tool_name == "question":
        return answer_input([(text_of(details.get("question")), text_of(details.get("answer")))])
    questions, answers = (map(as_object, as_list(details.get(k))) for k in ("questions", "answers"))
    asked = {str(question.get("id")): text_of(question.get("prompt")) for question in questions}
    return answer_input(
        (asked.get(str(answer.get("id")), ""), text_of(answer.get("label")))
        for answer in answers
        if not details.get("cancelled")
    )


def _details(raw: msgspec.Raw) -> Json:
    try:
        return as_object(decode(raw))
    except (ValueError, RecursionError):
        return {}


def _without_attached_files(text: str) -> str:
    """Put back the `@path` for which pi has put a file's contents in front of the request."""
    paths: list[str] = []
    end = 0
    while attached := _ATTACHED_FILE.match(text, end):
        paths.append(f"@{attached[1]}")
        end = attached.end()
    # Where nothing follows, the files are the request.
    return " ".join([*paths, text[end:]]) if text[end:].strip() else text

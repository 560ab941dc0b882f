"""Finds a person's words in the result of a Claude Code tool call."""

import re

from ...core.model.answers import answer_text
from ...core.model.decoding import Json, as_list, as_object, as_text, text_of
from ..base.tools import ToolCall
from .prompts import Request, without_context

QUESTION_TOOL = "AskUserQuestion"

_REJECTIONS = ("The user doesn't want to", "Permission for this tool use was denied")
_REASON_FOLLOWS = re.compile(r"[Tt]he user (?:said|provided the following reason[a-z ]{0,30}):\s*")
_NOTE_FOR_THE_MODEL = "\n\nNote: The user's next message may contain"
_QUESTIONS_DISMISSED = ("The user wants to clarify these", "The user has indicated they have")
_ANSWER_SO_FAR = re.compile(r'^- "(.*)"\n +Answer: (.*)', re.MULTILINE)
_AFTER_AN_ANSWER = re.compile(
    r'"(?:, "|\. (?:You can now|Read the answers|Call |They also)| selected preview:|\.?\Z)'
    r'|" (?:user )?notes: '
)
_NUMBERED_ANSWERS = "User responses:\n1. "
_ONLY_NOTES = "(notes only)"
_MAX_QUESTIONS = 20


def words_in_rejection(error: str) -> Request | None:
    """Return what a person typed while rejecting a call or a plan."""
    found = _REASON_FOLLOWS.search(error) if error.startswith(_REJECTIONS) else None
    if not found:
        return None
    words = without_context(error[found.end() :]).partition(_NOTE_FOR_THE_MODEL)[0].strip()
    if words.startswith(_QUESTIONS_DISMISSED):
        # Claude Code writes this reason itself, and lists the answers that were already chosen.
        return Request(answer_text(_ANSWER_SO_FAR.findall(words)), "answer")
    return Request(words, "feedback")


def answers_in(result: Json) -> str:
    """Return the text of an `answer` prompt, from the question tool's structured result."""
    answers, annotations = as_object(result.get("answers")), as_object(result.get("annotations"))
    pairs: list[tuple[str, str]] = []
    for question in answers | annotations:
        chosen = text_of(answers.get(question))
        notes = text_of(as_object(annotations.get(question)).get("notes"))
        parts = dict.fromkeys(part for part in (chosen, notes) if part and part != _ONLY_NOTES)
        pairs.append((question, "\n".join(parts)))
    # A person can also write one reply to all of the questions.
    unanswered = [question for question in _questions_in(result) if question not in answers]
    return answer_text([*pairs, ("\n".join(unanswered), text_of(result.get("response")))])


def answers_in_output(call: ToolCall, output: str) -> str:
    """Return the text of an `answer` prompt, from the result that the model was shown.

    That result has `"question"="answer"` for each question.
    """
    pairs: list[tuple[str, str]] = []
    rest = output
    for question in _questions_in(call.arguments)[:_MAX_QUESTIONS]:
        _, found, after = rest.partition(f'"{question}"="')
        if found:
            pairs.append((question, _AFTER_AN_ANSWER.split(after, maxsplit=1)[0]))
            rest = after
    return answer_text(pairs)


def numbered_answers(call: ToolCall, output: str) -> str:
    """Return the text of an `answer` prompt, from the question tool of a host such as Conductor.

    That result numbers the answers in the order of the questions.
    """
    rest = output.removeprefix(_NUMBERED_ANSWERS) if output.startswith(_NUMBERED_ANSWERS) else ""
    pairs: list[tuple[str, str]] = []
    for number, question in enumerate(_questions_in(call.arguments), 2):
        answer, _, rest = rest.partition(f"\n{number}. ")
        pairs.append((question, answer))
    return answer_text(pairs)


def _questions_in(fields: Json) -> list[str]:
    asked = (as_text(as_object(item).get("question")) for item in as_list(fields.get("questions")))
    return [question for question in asked if question]

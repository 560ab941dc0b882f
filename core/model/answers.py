"""Formats a prompt that answers an agent's questions: each question quoted, then its answer."""

import re
from collections.abc import Iterable

_QUOTED_LINE = re.compile(r"^> .*\n?", re.MULTILINE)


def answer_text(questions_and_answers: Iterable[tuple[str, str]]) -> str:
    """Join the pairs into one text. A question that got no answer is left out."""
    return "\n\n".join(
        "".join(f"> {line}\n" for line in question.strip().splitlines()) + answer.strip()
        for question, answer in questions_and_answers
        if answer.strip()
    )


def without_questions(text: str) -> str:
    """Return only the person's own words."""
    return _QUOTED_LINE.sub("", text)

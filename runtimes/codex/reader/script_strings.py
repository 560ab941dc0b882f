"""Lists the strings of a script whose commands are computed, so that rules can match them.

Rules look for a command at the start of a line, and in JavaScript it comes after a quote.
"""

import re
from collections.abc import Collection, Iterator

from .javascript import Token, closing_brackets, tokens_of

_COMPUTED = "${_}"
"""What is written in place of a computed part. To a rule, it looks like a shell variable."""
# Prose is no command, and redaction knows a secret by the name before it, which the list lacks.
_NOT_A_COMMAND = re.compile(
    r"(?i)\A(?:text|notify|log|Error|justification|description|explanation|step)\Z"
    r"|pass|pwd|secret|token|key|auth|credential|cookie"
)


def with_strings_listed(source: str, recorded: Collection[str | None]) -> str:
    """Return the source, and after it each string that may be a command, on a line of its own.

    `recorded` holds the commands that have rows of their own, which would raise a second alert.
    """
    texts = (text.strip() for text in _strings_in(tokens_of(source)) if text not in recorded)
    commands = (text for text in texts if " " in text and not text.startswith("*** Begin Patch"))
    return "\n".join([source, *dict.fromkeys(commands)])


def _strings_in(tokens: list[Token]) -> Iterator[str]:
    """Yield each string, with what `+` adds to it or with the words that follow it in a list."""
    closing = closing_brackets(tokens) or {}
    used: set[int] = set()
    for start, token in enumerate(tokens):
        if token.string is None or start in used:
            continue
        parts, at = [token.string], start + 1
        is_word_list = _code(tokens, start - 1) == "[" and " " not in token.string
        while _code(tokens, at) == "+" or (is_word_list and _code(tokens, at) == ","):
            # Each operator is followed only once, which keeps the time linear.
            if at in used or at + 1 == len(tokens) or _code(tokens, at + 1) == "]":
                break
            used.add(at)
            text = tokens[at + 1].string
            is_phrase = tokens[at].code == "," and " " in (text or "")
            if not is_phrase:
                used.add(at + 1)
            parts += [" " * (tokens[at].code == ","), _COMPUTED if text is None else text]
            at = closing.get(at + 1, at + 1) + 1
            while _code(tokens, at) in (".", "(", "["):
                at = closing.get(at, at + 1) + 1
        if not _NOT_A_COMMAND.search(_name_before(tokens, start)):
            yield "".join(parts)


def _name_before(tokens: list[Token], at: int) -> str:
    """Return the variable, the field or the function that the string at this index is given to."""
    while at > 0 and tokens[at - 1].code in ("(", ":", "="):
        at -= 1
    return (tokens[at - 1].string or tokens[at - 1].code) if at else ""


def _code(tokens: list[Token], at: int) -> str:
    return tokens[at].code if 0 <= at < len(tokens) else ";"

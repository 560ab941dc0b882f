"""Turn what a person typed into the RE2 patterns that a hit must match."""

import re
from itertools import groupby
from string import ascii_letters
from typing import Any, NamedTuple

import re2  # pyright: ignore[reportMissingTypeStubs]

from ...core.errors import BeaconError
from ...core.model.text import printable

_RE2: Any = re2
_MAX_TERMS = 200
# A quote counts only at the edge of a word, so that `name="x"` is searched for as it stands.
# A phrase is not blank, and may hold pairs of quotes.
_PHRASE_OR_WORD = re.compile(r'"(?!\s*"(?!\S))((?:[^"]|"[^"]*")+?)"(?!\S)|(\S+)')
_NEVER_ESCAPED = re.compile(r"[A-Za-z0-9_.-]+")
_WHITE_SPACE = r"[\s\pZ]+"
_FILLER = re.compile(
    r"(an?|ago|and|did|do|fix(ed)?|how|i|in|is|it|last|month|of|solved?|that|the|this|to|was|we"
    r"|week|what|when|where|why|with)\??",
    re.IGNORECASE,
)


class Term(NamedTuple):
    """A word, a phrase or a regular expression, and the pattern that finds it."""

    text: str
    pattern: str
    needs_non_ascii: bool = False
    word: str | None = None
    """The pattern of a word that every match has, and that JSON does not escape."""

    def compiled(self) -> Any:
        """Compile the pattern for searching UTF-8 bytes, or raise an error that says why not."""
        options = _RE2.Options()
        options.log_errors = False
        try:
            return _RE2.compile(self.pattern.encode(), options)
        except _RE2.error as error:
            raise self.invalid(error.args[0].decode(errors="replace")) from None

    def invalid(self, cause: str) -> BeaconError:
        return BeaconError(
            f'"{self.text}" is not a valid regular expression ({cause.partition(":")[0]}). '
            "The syntax is RE2, which has no look-around and no backreferences. Correct it, or "
            "search for it as plain text."
        )


def terms_of(text: str, *, is_regex: bool) -> list[Term]:
    """Return the terms in the order in which they were typed. Blank text matches any text."""
    if is_regex:
        return [Term(text, f"(?im){text}")]
    terms = [_plain((phrase or word).split()) for phrase, word in _PHRASE_OR_WORD.findall(text)]
    if len(set(terms)) > _MAX_TERMS:
        raise BeaconError(f"the search has more than {_MAX_TERMS} words. Keep the rarest few.")
    return list(dict.fromkeys(terms)) or [Term("", "")]


def _plain(words: list[str]) -> Term:
    pattern = _WHITE_SPACE.join(map(_in_any_case, words))
    word = max(_NEVER_ESCAPED.findall(text := " ".join(words)), key=len, default=None)
    return Term(text, pattern, not text[0].casefold().isascii(), word and _in_any_case(word))


def without_filler(terms: list[Term]) -> list[Term]:
    """Leave out the words that only make a question of the rest, unless there are no others."""
    return [term for term in terms if not _FILLER.fullmatch(term.text)] or terms


def side_by_side(terms: list[Term]) -> Term:
    """Return a term for all of these in the typed order, with little between them."""
    return Term("", r".{0,12}\s*".join(term.pattern for term in terms), word=terms[-1].word)


def as_typed(terms: list[Term]) -> str:
    """Return the text of a search for these terms."""
    return " ".join(f'"{term.text}"' if " " in term.text else term.text for term in terms)


def split_at_matches(patterns: list[Any], text: str) -> list[tuple[str, bool]]:
    """Split the printable text into pieces, and tell of each whether a compiled term matches it."""
    data = printable(text).encode()
    hit = {at for each in patterns for found in each.finditer(data) for at in range(*found.span())}
    return [
        (bytes(byte for _, byte in run).decode(errors="replace"), is_match)
        for is_match, run in groupby(enumerate(data), key=lambda pair: pair[0] in hit)
    ]


def _in_any_case(word: str) -> str:
    # With (?i), s and k also stand for two non-ASCII letters. RE2 then cannot skip ahead to the
    # start of the word, and takes three times as long.
    return "".join(
        f"[{char.lower()}{char.upper()}]" if char in ascii_letters else f"(?i:\\x{{{ord(char):x}}})"
        for char in word
    )

"""Splits JavaScript into tokens, in time that is linear in its length."""

import re
from functools import lru_cache
from typing import NamedTuple

# A closing quote is optional, so that a string which lacks it is passed over only once.
_TOKEN = re.compile(
    r"""\s*+(?:(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))
    |"(?P<double>(?:[^"\\\n]+|\\.)*+)"?|'(?P<single>(?:[^'\\\n]+|\\.)*+)'?
    |(?P<code>[\w$]+|\.\.\.|=>|[=!]==?|\+=|\?\.|.))""",
    re.DOTALL | re.VERBOSE,
)
_REGEX_LITERAL = re.compile(r"(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\]?)*+/?")
_TEMPLATE_TEXT = re.compile(r"((?:[^`\\$]|\\.|\$(?!\{))*+)(`|\$\{)?", re.DOTALL)
_ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL
)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


class Token(NamedTuple):
    """A word, a punctuation mark or a string."""

    code: str
    """The token as it is written. It is empty for a string."""
    string: str | None = None


_token = lru_cache(1024)(Token)
_OPEN, _CLOSE, _PLUS = Token("("), Token(")"), Token("+")
_RAW_TAG = [Token("String"), Token("."), Token("raw")]


def tokens_of(source: str) -> list[Token]:
    """Return the tokens. A template becomes a sum: `a${b}` gives `("a" + (b) + "")`."""
    tokens: list[Token] = []
    # For each open brace: None for a block or an object; for `${`, whether its template is raw.
    braces: list[bool | None] = []
    at = 0
    while found := _TOKEN.match(source, at):
        at, code, kind = found.end(), found["code"], found.lastgroup
        is_raw = None
        if kind in ("double", "single"):
            tokens.append(Token("", _unescaped(found[kind])))
        elif code == "`":
            if is_raw := tokens[-3:] == _RAW_TAG:
                del tokens[-3:]
            tokens.append(_OPEN)
        elif code == "}" and braces and (is_raw := braces.pop()) is not None:
            tokens += [_CLOSE, _PLUS]
        elif code == "/" and _expects_value(tokens) and (rest := _REGEX_LITERAL.match(source, at)):
            at = rest.end()
            tokens.append(Token("/regex/"))
        elif code:
            tokens.append(_token("." if code == "?." else code))
            if code == "{":
                braces.append(None)
        if is_raw is not None and (part := _TEMPLATE_TEXT.match(source, at)):
            at = part.end()
            tokens.append(Token("", part[1] if is_raw else _unescaped(part[1])))
            if part[2] == "${":
                braces.append(is_raw)
                tokens += [_PLUS, _OPEN]
            else:
                tokens.append(_CLOSE)
    return tokens


def closing_brackets(tokens: list[Token]) -> dict[int, int] | None:
    """Map each opening bracket's index to its closing one's. Return None if they do not pair."""
    pairs: dict[int, int] = {}
    opened: list[int] = []
    for index, (code, _) in enumerate(tokens):
        if code in ("(", "[", "{"):
            opened.append(index)
        elif code in (")", "]", "}"):
            if not opened:
                return None
            pairs[opened.pop()] = index
    return None if opened else pairs


def _expects_value(tokens: list[Token]) -> bool:
    """Return whether a slash here opens a regular expression, rather than dividing."""
    return not tokens or tokens[-1].code in (*"(,=:[!&|?{;", "=>", "return")


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    # The round trip joins surrogate pairs, and replaces a half that stands alone.
    units = _ESCAPE.sub(_character, text).encode("utf-16", "surrogatepass")
    return units.decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    if number := escape[1] or escape[2] or escape[3]:
        return chr(int(number, 16))
    return _ESCAPED.get(escape[4], escape[4])

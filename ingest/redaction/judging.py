"""Decide whether a value is a secret, or else code, a placeholder or an ordinary word."""

import re
from functools import lru_cache

from ...core.regex import lazy_regex
from .patterns.pattern import Kind, Setting
from .words import looks_random, vocabulary, words_in

_REFERENCE = lazy_regex(
    r"\\*\$\{[^}]*\}*|\\*\$\((?:[\w./-]+(?:[ )].*|$)|$)|\{\{.*"
    r"|[#%]?\{[\w.\[\]()'\" :!]*(?:\}|$)|%\w+%|%\(\w+\)s|\\\(.*"
    r"|\[REDACTED\]?|<[^>]*>$|^<[\w -]*>?"
    r"|(?:^|(?<=[:/=_-]))\\*\$(?:env:\w+|[A-Z_][A-Z0-9_]*\b|[a-z_][A-Za-z_]*\d?\b|\d\b)"
    r"|(?:^|(?<=[:/=_ -]))%[-+#.\d]*[a-zA-Z](?![A-Za-z0-9])"
)
"""A variable, a template's field, a format verb, or what an earlier redaction left."""
_MASKED = lazy_regex(r"x{5}|X{5}|\b(?:xxx|XXX)|(?:xxx|XXX)$|\*{3}|\.{3}|…|•|0{12}")
_LOCATION = lazy_regex(r"[a-z][a-z0-9+]*://|arn:|\.{1,2}/|~/|[A-Z]:\\|[\w.+-]+@[\w-]+\.[a-z.]+$")
_PATH = lazy_regex(
    r"/[\w.-]+(?:/|$)|[\w./-]+\.(?:json|ya?ml|toml|txt|pem|key|crt|env|md|[jt]sx?|go|py|sh)(?::|$)"
)
_NUMBER = lazy_regex(
    r"[\^~<>=v+-]*\d+(?:[.,_:/-]\d+)+(?:[-+TZ.][\w.:+-]*)?%?|\d{1,3}(?:[a-zA-Z]|ms|px)"
)
_SYNTAX = lazy_regex(r"[\s,;:)\]}(\[{|\\=<>?]|[+.]\S*[+.(]$|[+.]\s|--?[a-z]|\^|/\^")
"""No password starts so. The quote before it closed a string, or the value is a pattern."""
_EXPRESSION = lazy_regex(
    r"[&*!@:$+-]{0,2}([A-Za-z_][\w$]*)(?:(?:[?!]?\.|::|->)[A-Za-z_$#]|!?[(\[]|[<{])"
)
_NOT_IN_CODE = lazy_regex(r"(?<=\w)[@#%^~]")
_IDENTIFIER = lazy_regex(r"[&*!@:]?[A-Za-z_][\w-]*[?!.:]?")
_CONSTANT = lazy_regex(r"[A-Z]+\d?[A-Z]?(?:_[A-Z]+\d{0,2}[A-Z]?|_\d{1,2})+|__[A-Za-z_]+__")
_TECHNICAL = lazy_regex(
    r"(?:(?<![A-Za-z])|(?=[A-Z]))"
    r"(?i:u?int|float|base|sha|utf|md|aes|rsa|[hre]s|ed|oauth|argon|pbkdf|bytes|[uifvhsx])"
    r"-?(?:[1-58]|16|32|64|128|256|384|512|509|2048|4096|25519)(?!\d)"
)
_KEY_CHARACTERS = lazy_regex(r"(?:base64:|\d+[:|])?[\w+/=.~%-]{12,}")
_GENERATED = lazy_regex(r"(?!\$\()(?=.+[!@#$%^&*+=])[\w!@#$%^&*()+=-]{12,}")
"""A password manager's output, which can begin like anything else."""
_PLAIN_WORD = lazy_regex(r"[A-Z]?[a-z]{3,12}")
_MADE_UP = vocabulary("your example sample dummy fake mock mocked stub test placeholder redacted")
_STAND_INS = _MADE_UP | vocabulary(
    """my testing here changeme change replace todo tbd insert enter some invalid valid wrong bad
    expired foo bar baz xxx masked hidden whatever local"""
)
_LONG_STAND_INS = {word for word in _STAND_INS if len(word) > 5}
_LABEL_WORDS = vocabulary("password passwd pass pwd pw passphrase secret secrets token key apikey")
_ORDINARY = vocabulary(
    """true false null none nil undefined empty unset str string text bytes int integer number bool
    boolean any object value values required optional missing present default unknown auto yes no on
    off enabled disabled include omit inherit read write await new async function lambda self this
    the a an and or not is are was be to of in for from with by as if it that must should can will
    when flag option argument parameter field prompt input instead user username name email login
    admin root postgres mysql redis guest api auth bearer basic env file stdin error fail failed ok
    correct incorrect hashed encrypted generated provided set same varchar type given only via"""
)


@lru_cache(4096)  # Code repeats its values, and a long text is judged again once it is cut.
def is_secret(value: str, kind: Kind, setting: Setting) -> bool:
    """Judge a value. The setting is CODE if an unquoted word could be an identifier there."""
    if kind is Kind.CERTAIN:
        return any(len(run) >= 8 for run in re.findall(r"[\w+/=]+", _REFERENCE.sub(" ", value)))
    rest = _REFERENCE.sub(" ", value)
    if kind is Kind.PASSWORD and _GENERATED.fullmatch(value) and looks_random(rest):
        return True
    if rest != value:
        # A generated password may hold `$a` or `%s` by chance, but much else that is random too.
        is_template = kind is Kind.KEY or re.search(r"\s|\[REDACTED|^\W*[{(]|^\$\w+/", value)
        is_code = setting is Setting.CODE and _is_expression(value)
        return not (is_template or is_code) and _has_long_random_part(rest.split(), 12)
    if (
        not value
        or _LOCATION.match(value)
        or _NUMBER.fullmatch(value)
        or _CONSTANT.fullmatch(value)
    ):
        return False
    is_random = looks_random(value)
    if _MASKED.search(value) and not _has_long_random_part(_MASKED.split(value), 16):
        return False
    if kind is Kind.PREFIXED:
        return is_random or (value.isalnum() and _STAND_INS.isdisjoint(words_in(value)))
    if setting is Setting.CODE and _is_expression(value):
        return False
    if kind is Kind.KEY or (kind is Kind.TOKEN and setting is Setting.PROSE):
        return _is_key(value)
    if _is_key(value):
        return True
    if _SYNTAX.match(value) or _PATH.match(value):
        return is_random and len(value) >= 12 and not re.search(r"[\s\\/]|\]\W|^\W\W", value)
    if " " in value:
        return _is_passphrase(value, kind, setting) or ("=" in value and is_random)
    return is_random or _was_chosen(value, kind, setting)


def is_ordinary_word(word: str) -> bool:
    return word in _ORDINARY


def is_worth_erasing_elsewhere(secret: str) -> bool:
    """Return whether other copies of the text are surely the same secret, and not just a word."""
    is_mixed = any(map(str.isdigit, secret)) and any(map(str.isalpha, secret))
    return len(secret) >= 8 and (is_mixed or looks_random(secret))


def _is_key(value: str) -> bool:
    if not _KEY_CHARACTERS.fullmatch(value) or _LONG_STAND_INS.intersection(words_in(value)):
        return False
    # A path, a slug or a dotted name may have a random part, but it also has words.
    parts = re.split(r"[/._-]", value)
    words = sum(len(part) for part in parts if _PLAIN_WORD.fullmatch(part))
    return (len(parts) == 1 or words < min(9, len(value) / 3)) and looks_random(value)


def _has_long_random_part(parts: list[str], shortest: int) -> bool:
    return any(len(part) >= shortest and looks_random(part) for part in parts)


def _is_expression(value: str) -> bool:
    found = _EXPRESSION.match(value)
    return bool(found and not looks_random(found[1]) and not _NOT_IN_CODE.search(value))


def _is_passphrase(value: str, kind: Kind, setting: Setting) -> bool:
    """Return whether the value is a few unrelated words, unlike a message or a description."""
    words = value.split()
    return (
        kind is Kind.PASSWORD
        and setting is Setting.DATA
        and 3 <= len(words) <= 24
        and all(word.isalnum() and word.isascii() and word == word.lower() for word in words)
        and (_STAND_INS | _LABEL_WORDS | _ORDINARY - {"correct"}).isdisjoint(words)
    )


def _was_chosen(value: str, kind: Kind, setting: Setting) -> bool:
    """Judge a value that is not random: it may still be one that a person chose."""
    if value.isdigit():
        shortest = 4 if kind is Kind.PASSWORD and setting is not Setting.PROSE else 13
        return len(value) >= shortest
    words = words_in(value)
    if len(value) < 4 or not words or len(set(value)) == 1:
        return False
    is_phrase = "-" in value or "_" in value
    has_digit = bool(re.search(r"\d", _TECHNICAL.sub("", value)))
    has_sign = bool(re.search(r"\w[@#$%^&*!]+\w|\w[#$%]$", value))
    if has_digit or has_sign:
        if is_phrase and not _MADE_UP.isdisjoint(words):
            return False
    elif not _STAND_INS.isdisjoint(words):
        return False
    names_a_secret = not _LABEL_WORDS.isdisjoint(words)
    if kind is Kind.TOKEN:
        return has_digit and len(value) >= 6 and not (is_phrase or names_a_secret)
    if setting is not Setting.DATA and names_a_secret and _IDENTIFIER.fullmatch(value):
        return bool(re.search(r"\d{2}|\d!", value)) and has_digit
    if has_digit or has_sign:
        return len(value) >= 6 or setting is Setting.DATA
    is_ordinary = names_a_secret or _ORDINARY.issuperset(words)
    return setting is Setting.DATA and value.isascii() and not is_ordinary

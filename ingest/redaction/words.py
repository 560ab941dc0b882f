"""Tell text that is made of words, such as an identifier, from text that is random."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_PIECE = re.compile(rf"{_WORD.pattern}|\d+")
_RUN = re.compile(r"[A-Za-z0-9]+")
_HEX = re.compile(r"(?i)(?=.*\d)(?=.*[a-f])(?:0x)?[0-9a-f]{8}[0-9a-f-]{4,}")
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxy b:aceijlorsuy c:acehiklmorstuy d:abdegilorstuy e:abcdefgiklmnopqrstvwxy
    f:aefilorstuy g:aeghilnorsu h:aeiortu i:abcdefglmnoprstvxz j:aeosu k:aeilns l:adefilopstuy
    m:abdeimopstuy n:acdefgiklnopstuv o:abcdfgiklmnoprstuvw p:aehiloprstuy q:u
    r:acdefgiklmnoprstuvy s:aceghiklmopstuy t:acdefhilmnoprstuwy u:abcefgilmnoprst v:aeio
    w:aehilnors x:acefipt y:enopst z:aei
"""
_COMMON_PAIRS = frozenset(row[0] + letter for row in _FOLLOWERS.split() for letter in row[2:])
"""These cover over 95% of the pairs of letters in the words of Python's standard library."""
_SHORTEST_RANDOM = 8
_ODD_SHARE = 0.22


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SHORT_WORDS = vocabulary(
    "id ids db to is of in on by at as or my no ok ui io up v js ts go url api http json sha cli"
    " jwt"
)


def words_in(text: str) -> list[str]:
    """Split a name at its signs, digits and capitals, and return the words in lower case."""
    return [word.lower() for word in _WORD.findall(text)]


@lru_cache(8)  # Judging one value asks several times.
def looks_random(text: str) -> bool:
    """Return whether the text, or a long run of letters and digits in it, is unlike words."""
    runs = _RUN.findall(text)
    if sum(map(len, runs)) < _SHORTEST_RANDOM:
        return False
    if _HEX.fullmatch(text):
        return True
    counts = [(_oddities(run), len(run)) for run in runs]
    counts.append((sum(odd for odd, _ in counts), sum(size for _, size in counts)))
    return any(
        size >= min(12, counts[-1][1]) and odd >= max(3, size * _ODD_SHARE) for odd, size in counts
    ) or any(len(run) >= 16 and _HEX.fullmatch(run) for run in runs)


def _oddities(run: str) -> float:
    """Count the pairs of letters that words seldom have, and the pieces that are unlike words."""
    pieces = _PIECE.findall(run)
    count = 0.0
    for at, written in enumerate(pieces):
        piece = written.lower()
        if piece.isdigit():
            count += at < len(pieces) - 1  # People put numbers at the end.
        elif piece not in _SHORT_WORDS:
            if len(pieces) > 1:
                count += len(piece) < 3 or (written.isupper() and not run.isupper())
                count += 0.5 * (len(piece) == 3)
            count += sum(piece[n : n + 2] not in _COMMON_PAIRS for n in range(len(piece) - 1))
    return count

"""Tell text that is made of words, such as an identifier, from text that is random."""

import re

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_PIECE = re.compile(rf"{_WORD.pattern}|\d+")
_RUN = re.compile(r"[A-Za-z0-9]+")
_HEX = re.compile(r"(?i)(?=.*\d)(?=.*[a-f])(?:0x)?[0-9a-f]{8}[0-9a-f-]{4,}")
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxy b:aceijlorsuy c:acehiklmorstuy d:abdeilorstuy e:abcdefgiklmnopqrstvwxy
    f:aefilorstuy g:aeghilnorsu h:aeiortu i:abcdefglmnoprstvxz j:aeosu k:aeils l:adefilopstuy
    m:abdeimopstuy n:acdefgiklnopstuv o:abcdfgiklmnoprstuvw p:aehiloprstuy q:u
    r:acdefgiklmnoprstuvy s:aceghiklmopstuy t:acdefhilmnoprstuwy u:abcefgilmnoprst v:aeio
    w:aehinors x:acefipt y:enopst z:aei
"""
_COMMON_PAIRS = frozenset(row[0] + letter for row in _FOLLOWERS.split() for letter in row[2:])
"""These cover over 95% of the pairs of letters in the words of Python's standard library."""
_SHORTEST_RANDOM = 8
_ODD_SHARE = 0.27


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SHORT_WORDS = vocabulary("id db to is of in on by at as or my no ok ui io up v js ts go")


def words_in(text: str) -> list[str]:
    """Split a name at its signs, digits and capitals, and return the words in lower case."""
    return [word.lower() for word in _WORD.findall(text)]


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


def _oddities(run: str) -> int:
    """Count the pairs of letters that words seldom have, and the pieces too short to be words."""
    pieces = [piece.lower() for piece in _PIECE.findall(run)]
    count = 0
    for at, piece in enumerate(pieces):
        if piece.isdigit():
            count += at < len(pieces) - 1  # People put numbers at the end.
        elif piece not in _SHORT_WORDS:
            count += len(piece) < 3 and len(pieces) > 1
            count += sum(piece[n : n + 2] not in _COMMON_PAIRS for n in range(len(piece) - 1))
    return count

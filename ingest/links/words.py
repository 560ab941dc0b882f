"""Compares texts by their words, so that Markdown, line breaks and case make no difference."""

import re
from collections.abc import Iterable, Iterator, Sequence
from zlib import crc32

Shingle = tuple[str, ...]
"""A run of `SHINGLE` consecutive words."""
Piece = tuple[str, ...]
"""A run of `_PIECE` consecutive words."""

SHINGLE = 8
STRIDE = 21
"""Only the shingles that start this many words apart are stored. Any 50 words hold two of them."""
_PIECE = 5

# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_ASCII = bytes(range(128))
_TO_SPACES = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))


def words_of(text: str) -> list[str]:
    lower = text.lower()
    encoded = lower.encode()
    if _WORD.search(encoded.translate(None, delete=_ASCII).decode()):
        return _WORD.findall(lower)
    # All of its words are ASCII, and splitting finds those five times as quickly.
    return encoded.translate(_TO_SPACES).decode().split()


def shingles_of(words: Sequence[str]) -> Iterator[Shingle]:
    """Yield the shingle that starts at each word, for as long as there are enough words."""
    return zip(*[words[start:] for start in range(SHINGLE)], strict=False)


def spaced_shingles_of(words: Sequence[str], stride: int) -> list[Shingle]:
    """Return the first shingle, and those that start each `stride` words after it."""
    return [tuple(words[at : at + SHINGLE]) for at in range(0, len(words) - SHINGLE + 1, stride)]


def pieces_of(words: Sequence[str]) -> Iterator[Piece]:
    """Yield each run of `_PIECE` words."""
    return zip(*[words[start:] for start in range(_PIECE)], strict=False)


def spaced_pieces_of(words: Sequence[str]) -> Iterator[Piece]:
    """Yield just enough runs of `_PIECE` words that each of the text's shingles holds one.

    They have a sixth of the shingles' words, and so are quicker to look up.
    """
    return zip(*[words[start :: SHINGLE - _PIECE + 1] for start in range(_PIECE)], strict=False)


def hashes_of(shingles: Iterable[Shingle]) -> Iterator[int]:
    return map(crc32, map(str.encode, map(" ".join, shingles)))

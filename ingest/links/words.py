"""Compares texts by their words, so that Markdown, line breaks and case make no difference."""

import re
from collections.abc import Iterator, Sequence
from zlib import crc32

Shingle = tuple[str, ...]
"""A run of `SHINGLE` consecutive words."""

SHINGLE = 8
STRIDE = 21
"""Only the shingles that start this many words apart are stored. Any 50 words hold two of them."""
_PIECE = 4

# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def shingles_of(words: Sequence[str]) -> Iterator[Shingle]:
    """Yield the shingle that starts at each word, for as long as there are enough words."""
    return zip(*[words[start:] for start in range(SHINGLE)], strict=False)


def pieces_of(shingle: Shingle) -> Iterator[tuple[str, ...]]:
    """Yield each run of `_PIECE` words in the shingle."""
    return zip(*[shingle[start:] for start in range(_PIECE)], strict=False)


def spaced_pieces_of(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yield just enough runs of `_PIECE` words that each of the text's shingles holds one.

    They have a tenth of the shingles' words, and so are quicker to look up.
    """
    return zip(*[words[start :: SHINGLE - _PIECE + 1] for start in range(_PIECE)], strict=False)


def hash_of(shingle: Sequence[str]) -> int:
    return crc32(" ".join(shingle).encode())

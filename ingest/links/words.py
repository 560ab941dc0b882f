"""Compares texts by their words, so that Markdown, line breaks and case make no difference."""

import re
from collections.abc import Iterator, Sequence
from zlib import crc32

Shingle = tuple[str, ...]
"""A run of `SHINGLE` consecutive words."""

SHINGLE = 8
STRIDE = 21
"""Only the shingles that start this many words apart are stored. Any 50 words hold two of them."""

# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def shingles_of(words: Sequence[str]) -> Iterator[Shingle]:
    """Yield the shingle that starts at each word, for as long as there are enough words."""
    return zip(*[words[start:] for start in range(SHINGLE)], strict=False)


def hash_of(shingle: Sequence[str]) -> int:
    return crc32(" ".join(shingle).encode())

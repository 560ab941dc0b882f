"""Finds the earlier texts that each prompt shares a run of words with."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import product

from ...core.model.event import Event
from ...store.fingerprints import Occurrence, first_occurrences
from ...store.paging import split_by_size
from .archive import Archive
from .texts import Text
from .words import (
    Shingle,
    hashes_of,
    pieces_of,
    shingles_of,
    spaced_pieces_of,
    spaced_shingles_of,
    words_of,
)

RECENT = timedelta(hours=6)
"""For this long, a reply is compared with short prompts too, which its fingerprints could miss."""
MIN_SHORT_PROMPT = 15

_MIN_WORDS = 12
_MAX_SHORT_PROMPT = 100
_MAX_WORDS_AT_ONCE = 200_000
# These two limits keep the work for one prompt constant, however many sessions hold its text.
_MAX_TEXTS_PER_SHINGLE = 6
_MAX_CANDIDATES = 24


def with_earlier_texts(
    archive: Archive, prompts: Sequence[Event]
) -> Iterator[tuple[Event, Text, list[Text]]]:
    """Yield each prompt that may quote a reply or a plan, with its text and the earlier texts."""
    texts = ((each, archive.prompt_text(each)) for each in prompts if _is_long_enough(each))
    wordy = (pair for pair in texts if len(pair[1].words) >= _MIN_WORDS)
    for group in split_by_size(wordy, lambda pair: len(pair[1].words), _MAX_WORDS_AT_ONCE):
        yield from _look_up(archive, group)


def _is_long_enough(prompt: Event) -> bool:
    return len(prompt.prompt_text or "") >= 2 * _MIN_WORDS


def _look_up(
    archive: Archive, prompts: list[tuple[Event, Text]]
) -> Iterator[tuple[Event, Text, list[Text]]]:
    hashes = {text: set(hashes_of(shingles_of(text.words))) for _, text in prompts}
    stored = first_occurrences(
        archive.database, set[int]().union(*hashes.values()), _MAX_TEXTS_PER_SHINGLE
    )
    recent = _recent_occurrences(archive, [text for text in hashes if _is_short(text)])
    candidates: dict[Text, list[str]] = {}
    for text, own in hashes.items():
        found = {each for key in own & stored.keys() for each in stored[key]} | recent[text]
        earlier = sorted(each for each in found if each.timestamp < text.timestamp)
        if replies := [each.event_id for each in earlier if not each.is_prompt]:
            asked = [each.event_id for each in earlier if each.is_prompt]
            candidates[text] = replies[-_MAX_CANDIDATES:] + asked[:_MAX_CANDIDATES]
    quoting = [pair for pair in prompts if pair[1] in candidates]
    for (prompt, text), texts in archive.with_texts(quoting, lambda pair: candidates[pair[1]]):
        yield prompt, text, texts


def _is_short(prompt: Text) -> bool:
    return MIN_SHORT_PROMPT <= len(prompt.words) <= _MAX_SHORT_PROMPT


def _recent_occurrences(archive: Archive, prompts: list[Text]) -> dict[Text, set[Occurrence]]:
    """Return, for each prompt, the texts of the hours before it that share one of its probes."""
    found: dict[Text, set[Occurrence]] = defaultdict(set)
    if not prompts:
        return found
    probes = {prompt: _probes(prompt) for prompt in prompts}
    wanted = set[Shingle]().union(*probes.values())
    pieces = set[tuple[str, ...]]().union(*(pieces_of(prompt.words) for prompt in prompts))
    holders: dict[tuple[Shingle, bool], list[Occurrence]] = defaultdict(list)
    since, until = prompts[0].timestamp - RECENT, prompts[-1].timestamp
    for text in archive.texts_between(since, until):
        words = words_of(text.content)  # `text.words` would stay in memory.
        if pieces.isdisjoint(spaced_pieces_of(words)):
            continue
        occurrence = Occurrence(text.timestamp, text.event_id, text.is_prompt)
        for shingle in wanted.intersection(shingles_of(words)):
            holders[shingle, occurrence.is_prompt].append(occurrence)
    for texts in holders.values():
        texts.sort()
    for prompt, own in probes.items():
        earliest = (prompt.timestamp - RECENT,)
        for texts in filter(None, map(holders.get, product(own, (True, False)))):
            first = bisect_left(texts, earliest)
            found[prompt].update(texts[first : first + _MAX_TEXTS_PER_SHINGLE])
    return found


def _probes(prompt: Text) -> set[Shingle]:
    """Return shingles from all over the prompt. A text that holds most of it holds one of them."""
    return set(spaced_shingles_of(prompt.words, 3))

"""Finds the earlier texts that each prompt shares a run of words with."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta

from ...core.model.event import Event
from ...store.fingerprints import Occurrence, first_occurrences
from ...store.paging import split_by_size
from .archive import Archive
from .texts import Text
from .words import (
    Piece,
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

Quotation = tuple[Event, Text, list[Text]]
"""A prompt, its text, and the earlier texts that it shares words with."""
QuotationTest = Callable[[Event, Text, Sequence[Text]], bool]


def with_earlier_texts(
    archive: Archive, prompts: Sequence[Event], quotes_enough: QuotationTest
) -> Iterator[Quotation]:
    """Yield each prompt that quotes a reply or a plan, with its text and the earlier texts.

    `quotes_enough` is given only the replies and plans. Most prompts share just a phrase with
    those, and need not be compared with the earlier prompts.
    """
    texts = ((each, archive.prompt_text(each)) for each in prompts if _is_long_enough(each))
    wordy = (pair for pair in texts if len(pair[1].words) >= _MIN_WORDS)
    for group in split_by_size(wordy, lambda pair: len(pair[1].words), _MAX_WORDS_AT_ONCE):
        yield from _look_up(archive, group, quotes_enough)


def _is_long_enough(prompt: Event) -> bool:
    return len(prompt.prompt_text or "") >= 2 * _MIN_WORDS


def _look_up(
    archive: Archive, prompts: list[tuple[Event, Text]], quotes_enough: QuotationTest
) -> Iterator[Quotation]:
    hashes = {text: set(hashes_of(shingles_of(text.words))) for _, text in prompts}
    stored = first_occurrences(
        archive.database, set[int]().union(*hashes.values()), _MAX_TEXTS_PER_SHINGLE
    )
    hits = {
        text: {each for key in own & stored.keys() for each in stored[key]}
        for text, own in hashes.items()
    }
    replies = {
        text: ids[-_MAX_CANDIDATES:] for text, ids in _earlier_ids(archive, hits, of_prompts=False)
    }
    sharing = [pair for pair in prompts if replies[pair[1]]]
    quoting = [
        pair
        for pair, texts in archive.with_texts(sharing, lambda pair: replies[pair[1]])
        if quotes_enough(*pair, texts)
    ]
    asked = _earlier_ids(archive, {text: hits[text] for _, text in quoting}, of_prompts=True)
    candidates = {text: replies[text] + ids[:_MAX_CANDIDATES] for text, ids in asked}
    for (prompt, text), texts in archive.with_texts(quoting, lambda pair: candidates[pair[1]]):
        yield prompt, text, texts


def _earlier_ids(
    archive: Archive, hits: dict[Text, set[Occurrence]], *, of_prompts: bool
) -> Iterator[tuple[Text, list[str]]]:
    """Yield each prompt with the earlier texts that it shares words with, oldest first.

    `hits` has what the fingerprints gave. The texts are prompts, or else replies and plans.
    """
    recent = _recent_occurrences(archive, list(filter(_is_short, hits)), of_prompts=of_prompts)
    for text, own in hits.items():
        earlier = sorted(each for each in own | recent[text] if each.timestamp < text.timestamp)
        yield text, [each.event_id for each in earlier if each.is_prompt == of_prompts]


def _is_short(prompt: Text) -> bool:
    return MIN_SHORT_PROMPT <= len(prompt.words) <= _MAX_SHORT_PROMPT


def _recent_occurrences(
    archive: Archive, prompts: list[Text], *, of_prompts: bool
) -> dict[Text, set[Occurrence]]:
    """Return, for each prompt, the texts of the hours before it that share one of its probes."""
    found: dict[Text, set[Occurrence]] = defaultdict(set)
    if not prompts:
        return found
    probes = {prompt: _probes(prompt) for prompt in prompts}
    wanted = set[Shingle]().union(*probes.values())
    pieces = _pieces_by_day(prompts)
    holders: dict[Shingle, list[Occurrence]] = defaultdict(list)
    for text in archive.texts_between(prompts[0].timestamp - RECENT, prompts[-1].timestamp):
        if text.is_prompt != of_prompts or not (near := pieces.get(text.timestamp.date())):
            continue
        words = words_of(text.content)  # `text.words` would stay in memory.
        if not near.isdisjoint(spaced_pieces_of(words)):
            occurrence = Occurrence(text.timestamp, text.event_id, text.is_prompt)
            for shingle in wanted.intersection(shingles_of(words)):
                holders[shingle].append(occurrence)
    for texts in holders.values():
        texts.sort()
    for prompt, own in probes.items():
        earliest = (prompt.timestamp - RECENT,)
        for texts in filter(None, map(holders.get, own)):
            first = bisect_left(texts, earliest)
            found[prompt].update(texts[first : first + _MAX_TEXTS_PER_SHINGLE])
    return found


def _pieces_by_day(prompts: list[Text]) -> dict[date, set[Piece]]:
    """Return, for each day, the pieces of the prompts to which a text of that day can be recent."""
    pieces: dict[date, set[Piece]] = defaultdict(set)
    for prompt in prompts:
        for day in {prompt.timestamp.date(), (prompt.timestamp - RECENT).date()}:
            pieces[day].update(pieces_of(prompt.words))
    return pieces


def _probes(prompt: Text) -> set[Shingle]:
    """Return shingles from all over the prompt. A text that holds most of it holds one of them."""
    return set(spaced_shingles_of(prompt.words, 3))

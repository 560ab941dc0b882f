"""Infers a link from a long passage of one session's reply in another session's prompt."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from ...core.model.event import Event, SessionKey
from ...store.link_claims import Claim, Item
from .archive import Archive
from .quotations import MIN_SHORT_PROMPT, RECENT
from .texts import Text
from .words import SHINGLE, STRIDE, Shingle, shingles_of, spaced_shingles_of

_MIN_PASSAGE = 50
_MOST_OF_A_PROMPT = 0.8
_MIN_LETTERS = 40
_MAX_TARGETS = 4


def pastes_in(
    archive: Archive, prompt: Event, text: Text, earlier: Sequence[Text]
) -> Iterator[Claim]:
    """Yield a claim for each reply that the prompt quotes at length."""
    target = prompt.session
    quoted = {each: _first_said_in(each, text, earlier) for each in earlier if not each.is_prompt}
    by_session: dict[SessionKey, set[Shingle]] = defaultdict(set)
    for reply, shingles in quoted.items():
        by_session[archive.owner(reply.session)] |= shingles
    # What two sessions both said shows neither to be the source.
    speakers = Counter(shingle for shingles in by_session.values() for shingle in shingles)
    for reply, shingles in quoted.items():
        own = {shingle for shingle in shingles if speakers[shingle] == 1}
        if not (own and _is_long(own, text, reply)) or archive.are_related(reply.session, target):
            continue
        # The user may have copied an error or some code from where the agent saw it.
        own -= archive.seen_before(reply)
        if _is_long(own, text, reply):
            passage = f"{reply.event_id} {min(reply.shingles[each] for each in own) // STRIDE}"
            source, kind = archive.owner(reply.session), archive.kind_at(prompt)
            yield Claim.at(prompt, source, "paste", kind, Item(passage, _MAX_TARGETS))


def quotes_at_length(prompt: Text, reply: Text) -> bool:
    """Return whether the two share enough for a claim, whoever else has said the same."""
    if not (_is_soon(prompt, reply) or _may_share_a_passage(prompt, reply)):
        return False
    return _is_long(reply.shingles.keys() & prompt.shingles.keys(), prompt, reply)


def _may_share_a_passage(prompt: Text, reply: Text) -> bool:
    """Look for a few of the prompt's shingles, of which any long passage holds one."""
    stride = _MIN_PASSAGE - SHINGLE + 1
    probes = spaced_shingles_of(prompt.words[stride - 1 :], stride)
    return any(" ".join(probe) in reply.plain for probe in probes)


def _first_said_in(reply: Text, prompt: Text, earlier: Sequence[Text]) -> set[Shingle]:
    """Return what the reply shares with the prompt, less what the reply had from a prompt."""
    shared = reply.shingles.keys() & prompt.shingles.keys()
    for other in earlier:
        if shared and other.timestamp <= reply.timestamp and other.is_prompt:
            shared = {shingle for shingle in shared if shingle not in other.shingles}
    return shared


def _is_long(shared: set[Shingle], prompt: Text, reply: Text) -> bool:
    """Return whether the shingles make one long passage, or most of a prompt given soon after."""
    words, longest, at = set[int](), 0, 0
    for is_shared, run in groupby(shingles_of(prompt.words), shared.__contains__):
        count = sum(1 for _ in run)
        if is_shared:
            longest = max(longest, count + SHINGLE - 1)
            words.update(range(at, at + count + SHINGLE - 1))
        at += count
    is_most = (
        len(prompt.words) >= MIN_SHORT_PROMPT
        and len(words) >= _MOST_OF_A_PROMPT * len(prompt.words)
        and sum(len(prompt.words[each]) for each in words) >= _MIN_LETTERS
    )
    return longest >= _MIN_PASSAGE or (is_most and _is_soon(prompt, reply))


def _is_soon(prompt: Text, reply: Text) -> bool:
    return prompt.timestamp - reply.timestamp <= RECENT

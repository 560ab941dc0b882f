"""Find the messages that Hermes wrote a second time.

A branch opens with all of its parent's messages. A compaction writes the first few again, then a
summary, then the last few, either in a child session or in the same one. The copies have no mark,
new ids and often new times, so they are recognised by their content and their order.
"""

from bisect import bisect_left
from collections import defaultdict

from ....core.model.decoding import as_object
from ...base.sqlite import Row
from .rows import Message

_MAX_HEAD = 32
"""The most opening messages that a compaction may repeat. Hermes repeats three by default."""

_COPYING_SECONDS = 2

_Content = tuple[str, str]


def copied_indexes(header: Row, inherited: list[Message], messages: list[Message]) -> set[int]:
    """Return the indexes of the copies among `messages`. `inherited` are those of the parent."""
    if inherited:
        copies = _repeated(_made_before(header, inherited, messages), messages, 0)
    else:
        copies = _written_on_branching(header, messages)
    start = 0
    for index, message in enumerate(messages):
        if message.summary:
            head = _head_length(messages, start, index)
            # A compaction in the same session first flags every row that was there.
            if index - head > start and messages[index - head - 1].row.get("compacted"):
                copies.update(range(index - head, index))
                copies |= _repeated(messages[start + head : index - head], messages, index)
                start = index - head
    return copies


def _made_before(header: Row, inherited: list[Message], messages: list[Message]) -> list[Message]:
    """Return the parent's messages from before the branching.

    What the parent said later is left out, because the branch may say the same by itself.
    """
    began = _seconds(header.get("started_at"))
    kept_times = {message.row.get("timestamp") for message in messages}
    return [
        message
        for message in inherited
        if (time := message.row.get("timestamp")) in kept_times or _seconds(time) <= began
    ]


def _written_on_branching(header: Row, messages: list[Message]) -> set[int]:
    """Recognise a branch's copies by their times, when the parent has been deleted.

    They still count as copies, since Beacon may have stored the parent.
    """
    if not as_object(header.get("model_config")).get("_branched_from"):
        return set()
    limit = _seconds(header.get("started_at")) + _COPYING_SECONDS
    return {
        n for n, message in enumerate(messages) if _seconds(message.row.get("timestamp")) < limit
    }


def _head_length(messages: list[Message], start: int, summary: int) -> int:
    """Return how many messages before the summary repeat those from `start` on."""
    for length in range(min(_MAX_HEAD, (summary - start) // 2), 0, -1):
        pairs = zip(
            messages[start : start + length], messages[summary - length : summary], strict=True
        )
        if all(_content(one) == _content(other) for one, other in pairs):
            return length
    return 0


def _repeated(originals: list[Message], messages: list[Message], first: int) -> set[int]:
    """Return the run of messages from `first` on that repeats some of the originals in order."""
    places: dict[_Content, list[int]] = defaultdict(list)
    for place, original in enumerate(originals):
        places[_content(original)].append(place)
    copies: set[int] = set()
    next_place = 0
    for index in range(first, len(messages)):
        message = messages[index]
        candidates = places.get(_content(message), [])
        if (found := bisect_left(candidates, next_place)) < len(candidates):
            next_place = candidates[found] + 1
            copies.add(index)
        elif not message.summary and message.row.get("role") in ("user", "assistant"):
            break
        if next_place == len(originals):
            break
    return copies


def _content(message: Message) -> _Content:
    """Return what a copy keeps. A compaction shortens calls and results, but keeps their ids."""
    if call_id := message.row.get("tool_call_id"):
        return "result", str(call_id)
    if message.calls:
        return "calls", " ".join(str(call.get("id")) for call in message.calls)
    return str(message.row.get("role")), message.text.strip() or message.summary


def _seconds(time: object) -> float:
    return time if isinstance(time, int | float) else 0

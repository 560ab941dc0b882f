"""Choose among the rows that match a search, rank them, and cut a snippet from each."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from math import log2
from operator import itemgetter
from typing import Any, NamedTuple

from ...core.model import event as ev
from ...core.model.text import one_line, printable
from ..database import Row

_CONTEXT_CHARACTERS = 60
_MAX_MATCH_CHARACTERS = 200
_CALL_CHARACTERS = 200
_MAX_PIECES = 3
_MAX_OCCURRENCES = 100
_REPEAT_PENALTY = 1.5
"""What a hit loses for each better one in its session, so that other sessions get a turn."""


class _Span(NamedTuple):
    """A range of bytes in a text, and the number of the term that it matches."""

    start: int
    end: int
    term: int


class Passage(NamedTuple):
    """The place in one of a row's texts where the most terms are closest together."""

    field: str
    text: bytes
    spans: list[_Span]

    def gaps(self) -> int:
        """Return how many bytes lie between the terms."""
        pairs = zip(self.spans, self.spans[1:], strict=False)
        return sum(max(after.start - before.end, 0) for before, after in pairs)

    def snippet(self) -> str:
        """Return the terms with a little text on either side, and `…` for what is left out."""
        whole = self.text.decode()
        margin = _CONTEXT_CHARACTERS // (1 if self.gaps() < 2 * _CONTEXT_CHARACTERS else 2)
        pieces: list[list[int]] = []
        for span in self.spans or [_Span(0, 0, 0)]:
            start, end = (len(self.text[:at].decode(errors="ignore")) for at in span[:2])
            start, end = max(start - margin, 0), min(end, start + _MAX_MATCH_CHARACTERS) + margin
            if pieces and start <= pieces[-1][1]:
                pieces[-1][1] = max(end, pieces[-1][1])
            else:
                pieces.append([start, end])
        del pieces[_MAX_PIECES:]
        shown = " … ".join(whole[start:end] for start, end in pieces)
        return f"{'…' if pieces[0][0] else ''}{shown}{'…' if pieces[-1][1] < len(whole) else ''}"


def add_snippet(
    row: Row, call: str | None, texts: Sequence[tuple[str, str]], patterns: Sequence[Any]
) -> None:
    """Add to the row what a hit shows of its texts, and its score, so that the texts can go."""
    passages = _passages_of(texts, patterns)
    row["context"] = " … ".join(passage.snippet() for passage in passages)
    row["field"] = passages[0].field
    row["call"] = call and one_line(call, _CALL_CHARACTERS)
    row["score"] = _score(row["weight"], passages)


def _passages_of(texts: Sequence[tuple[str, str]], patterns: Sequence[Any]) -> list[Passage]:
    """Return the best passage of the texts, then any others that are needed to show every term."""
    passages = [_closest(field, printable(text).encode(), patterns) for field, text in texts]
    passages.sort(key=lambda passage: (-len(passage.spans), passage.gaps()))
    chosen = passages[:1]
    for passage in passages[1:]:
        shown = {span.term for each in chosen for span in each.spans}
        if spans := [span for span in passage.spans if span.term not in shown]:
            chosen.append(passage._replace(spans=spans))
    return chosen


def _closest(field: str, text: bytes, patterns: Sequence[Any]) -> Passage:
    # One term needs no choice, so its first occurrence will do.
    most = _MAX_OCCURRENCES if len(patterns) > 1 else 1
    spans = sorted(
        _Span(found.start(), found.end(), term)
        for term, pattern in enumerate(patterns)
        for found in islice(pattern.finditer(text), most)
    )
    wanted = len({span.term for span in spans})
    latest: dict[int, _Span] = {}
    choices: list[list[_Span]] = []
    for span in spans:
        latest[span.term] = span
        if len(latest) == wanted:
            choices.append(sorted(latest.values()))
    best = min(choices, key=lambda choice: choice[-1].end - choice[0].start, default=list[_Span]())
    return Passage(field, text, best)


def one_for_each_call(rows: list[Row]) -> list[Row]:
    """Keep one row of each tool call, which is its result if that matches too.

    A script's calls to other tools have its id with `#` and a number. If one of them matches, the
    script, which repeats their commands and output, is left out.
    """
    best: dict[tuple[str, str, str], Row] = {}
    for row in sorted(
        rows, key=lambda row: (row["action"] == ev.INVOKED, row["action"] == ev.READ)
    ):
        call = row["call_id"] or str(row["event_id"])
        best.setdefault((row["harness"], row["session_id"], call), row)
    for (harness, session_id, call), row in list(best.items()):
        outer = (harness, session_id, call.rpartition("#")[0])
        if outer in best and best[outer]["tool_name"] != row["tool_name"]:
            del best[outer]
    kept = {row["event_id"] for row in best.values()}
    return [row for row in rows if row["event_id"] in kept]


def most_relevant_first(rows: list[Row]) -> list[Row]:
    """Sort rows that have a `score`. Of two equal rows, the newer comes first."""
    order = itemgetter("score", "timestamp")
    better: Counter[str] = Counter()
    for row in sorted(rows, key=order, reverse=True):
        row["score"] -= _REPEAT_PENALTY * better[row["session_id"]]
        better[row["session_id"]] += 1
    return sorted(rows, key=order, reverse=True)


def _score(weight: int, passages: list[Passage]) -> float:
    """Return a row's weight, less points for terms that are far apart or inside other words."""
    best, *others = passages
    apart = best.gaps() / max(len(best.spans) - 1, 1) + 200 * len(others)
    edges = [at for span in best.spans for at in span[:2] if 0 < at < len(best.text)]
    inside_words = sum(best.text[at - 1 : at + 1].isalpha() for at in edges)
    return weight - round(log2(1 + apart / 8)) - inside_words

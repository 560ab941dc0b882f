"""Lays out the picture of a chain of handoffs, with a row for each session. Time runs down.

A row is as tall as its text, so each row has its own piece of the picture. A link between
neighbours goes straight down, and any other runs through a lane to the left of the dots.
"""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from ..core.model.event import SessionKey
from ..handoff.lineage.chains import Chain, Hop, Link

_MAX_LANES = 4
_LANE_WIDTH = 9
_SHORT_ROWS = 5
_DOT_Y = 18
_BEND_Y = 40
"""Every curve ends above this, and the shortest row is taller."""


class Curve(NamedTuple):
    path: str
    is_certain: bool
    """False for a link that is inferred, or is a claim that anyone could have typed."""
    has_arrow: bool = False


class Line(NamedTuple):
    """A straight line from `top` down to the end of its row."""

    x: int
    top: int
    is_certain: bool


class Caption(NamedTuple):
    """A link, as the row of one of its sessions describes it."""

    link: Link
    source: Hop
    target: Hop
    is_drawn: bool


class Row(NamedTuple):
    hop: Hop
    curves: list[Curve]
    lines: list[Line]
    captions: list[Caption]


class Picture(NamedTuple):
    chain: Chain
    rows: list[Row]
    x: int
    """Where the dots are."""
    y: int = _DOT_Y

    def near(self, session_id: str | None) -> range:
        """Return the numbers of a few rows around this session, or else of the last few."""
        last = len(self.rows)
        at = next((n for n, row in enumerate(self.rows) if row.hop.session_id == session_id), last)
        start = max(min(at - _SHORT_ROWS // 2, last - _SHORT_ROWS), 0)
        return range(start, min(start + _SHORT_ROWS, last))


class _Bundle(NamedTuple):
    """The links from one row that share a lane, since they all go up or all go down."""

    source: int
    is_certain: dict[int, bool]
    """Whether each link is certain, by the row of its target."""

    @property
    def span(self) -> tuple[int, int]:
        return min(self.source, *self.is_certain), max(self.source, *self.is_certain)


def picture_of(chain: Chain) -> Picture:
    """Give each session a row. An unknown source has no time, so it comes first."""
    hops = sorted(chain.sessions, key=lambda hop: (hop.started_at or datetime.min, hop.depth))
    rows = [Row(hop, [], [], []) for hop in hops]
    number: dict[SessionKey, int] = {hop.key: at for at, hop in enumerate(hops)}
    certain = {(number[k.source], number[k.target]): _is_certain(k) for k in chain.links}
    lanes = _lanes({ends: sure for ends, sure in certain.items() if ends[1] != ends[0] + 1})
    x = 6 + (len(lanes) + 1) * _LANE_WIDTH if lanes else 7
    drawn = {ends for ends in certain if ends[1] == ends[0] + 1}
    for source, target in sorted(drawn):
        is_certain = certain[source, target]
        rows[source].lines.append(Line(x, _DOT_Y, is_certain))
        rows[target].curves.append(Curve(f"M{x} 0 V{_DOT_Y - 9}", is_certain, has_arrow=True))
    for at, lane in enumerate(lanes):
        for bundle in lane:
            _draw(bundle, rows, x, x - 4 - (at + 2) * _LANE_WIDTH)
            drawn |= {(bundle.source, target) for target in bundle.is_certain}
    for link in chain.links:
        source, target = number[link.source], number[link.target]
        caption = Caption(link, hops[source], hops[target], (source, target) in drawn)
        rows[target].captions.append(caption)
    for each in chain.context:
        row = rows[number[each.target.key if each.target.key in number else each.source.key]]
        row.captions.append(Caption(each.link, each.source, each.target, is_drawn=False))
    return Picture(chain, rows, x)


def _is_certain(link: Link) -> bool:
    return link.verified or link.evidence in ("manual", "runtime")


def _lanes(certain: dict[tuple[int, int], bool]) -> list[list[_Bundle]]:
    """Put the links into lanes. Those that find no room are left out, so the text keeps its own."""
    targets: dict[tuple[int, bool], dict[int, bool]] = defaultdict(dict)
    for (source, target), is_certain in certain.items():
        if source != target:
            targets[source, target > source][target] = is_certain
    lanes: list[list[_Bundle]] = [[] for _ in range(_MAX_LANES)]
    bundles = [_Bundle(source, found) for (source, _), found in targets.items()]
    for bundle in sorted(bundles, key=lambda each: each.span):
        for lane in lanes:
            if not lane or lane[-1].span[1] <= bundle.span[0]:
                lane.append(bundle)
                break
    return [lane for lane in lanes if lane]


def _draw(bundle: _Bundle, rows: list[Row], dot: int, lane: int) -> None:
    """Add the bundle to each row that it passes. A shared stretch is solid if any link in it is."""
    first, last = bundle.span
    goes_down = first == bundle.source
    sure = [bundle.source, *(row for row, is_certain in bundle.is_certain.items() if is_certain)]
    solid = range(min(sure), max(sure))
    edge = _BEND_Y if goes_down else 0
    leaving = f"M{dot} {_DOT_Y} C{dot - 6} {edge} {lane} {(edge + _DOT_Y) // 2} {lane} {edge}"
    rows[bundle.source].curves.append(Curve(leaving, bool(solid)))
    for at in range(first, last):
        rows[at].lines.append(Line(lane, _BEND_Y if at == first else 0, at in solid))
    arriving = f"M{lane} {_BEND_Y - edge} Q{lane} {_DOT_Y} {lane + 10} {_DOT_Y} H{dot - 9}"
    for at, is_certain in bundle.is_certain.items():
        rows[at].curves.append(Curve(arriving, is_certain, has_arrow=True))

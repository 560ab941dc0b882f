"""Where a chain's sessions and links go in its picture: time runs down, and branches go across."""

from datetime import datetime
from typing import NamedTuple

from ..core.model.event import SessionKey
from ..handoff.lineage.chains import Chain, Hop

ROW = 56
_LANE = 22
_MARGIN = 30


class Dot(NamedTuple):
    hop: Hop
    x: int
    y: int


class Line(NamedTuple):
    path: str
    verified: bool


class Picture(NamedTuple):
    chain: Chain
    dots: list[Dot]
    lines: list[Line]
    width: int
    height: int


def picture_of(chain: Chain) -> Picture:
    """An unknown source has no time, and goes first."""
    hops = sorted(chain.sessions, key=lambda hop: (hop.started_at or datetime.min, hop.depth))
    row_of = {hop.key: row for row, hop in enumerate(hops)}
    # A lane is busy from a session down to the last one that continues it.
    busy_until = dict(row_of)
    for link in chain.links:
        busy_until[link.source] = max(busy_until[link.source], row_of[link.target])
    lanes: list[SessionKey] = []
    dots: dict[SessionKey, Dot] = {}
    for row, hop in enumerate(hops):
        lane = next((at for at, key in enumerate(lanes) if busy_until[key] <= row), len(lanes))
        lanes[lane : lane + 1] = [hop.key]
        dots[hop.key] = Dot(hop, _MARGIN + lane * _LANE, row * ROW + ROW // 2)
    lines = [
        Line(_path(dots[link.source], dots[link.target]), link.verified) for link in chain.links
    ]
    return Picture(chain, list(dots.values()), lines, _MARGIN + len(lanes) * _LANE, len(hops) * ROW)


def _path(source: Dot, target: Dot) -> str:
    if target.y < source.y:
        # Back in time, as in a cycle: round the outside, so that it hides no other link.
        return f"M{source.x - 7} {source.y} C2 {source.y} 2 {target.y} {target.x - 10} {target.y}"
    bend, end = target.y - ROW + 8, target.y - 10
    curve = f"C{source.x} {end - 14} {target.x} {bend + 8} {target.x} {end}"
    return f"M{source.x} {source.y} V{bend} {curve}"

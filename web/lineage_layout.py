"""Lays out the picture of a chain of handoffs. Time runs down, and branches go across."""

from datetime import datetime
from typing import NamedTuple

from ..core.model.event import SessionKey
from ..handoff.lineage.chains import Chain, Hop, Link

_ROW_HEIGHT = 68
_COLUMN_WIDTH = 22
_MARGIN = 30


class Dot(NamedTuple):
    hop: Hop
    x: int
    y: int


class Line(NamedTuple):
    path: str
    is_certain: bool
    """False for a link that is inferred, or is a claim that anyone could have typed."""


class Picture(NamedTuple):
    chain: Chain
    dots: list[Dot]
    lines: list[Line]
    width: int
    height: int


def picture_of(chain: Chain) -> Picture:
    """Place a dot for each session and a line for each link.

    An unknown source has no time, so it comes first.
    """
    hops = sorted(chain.sessions, key=lambda hop: (hop.started_at or datetime.min, hop.depth))
    row_of = {hop.key: row for row, hop in enumerate(hops)}
    # A column is busy from a session down to the last one that continues it.
    busy_until = dict(row_of)
    for link in chain.links:
        busy_until[link.source] = max(busy_until[link.source], row_of[link.target])
    columns: list[SessionKey] = []
    dots: dict[SessionKey, Dot] = {}
    for row, hop in enumerate(hops):
        column = next(
            (at for at, key in enumerate(columns) if busy_until[key] <= row), len(columns)
        )
        columns[column : column + 1] = [hop.key]
        dots[hop.key] = Dot(
            hop, _MARGIN + column * _COLUMN_WIDTH, row * _ROW_HEIGHT + _ROW_HEIGHT // 2
        )
    lines = [
        Line(_svg_path(dots[link.source], dots[link.target]), _is_certain(link))
        for link in chain.links
    ]
    return Picture(
        chain,
        list(dots.values()),
        lines,
        _MARGIN + len(columns) * _COLUMN_WIDTH,
        len(hops) * _ROW_HEIGHT,
    )


def _is_certain(link: Link) -> bool:
    return link.verified or link.evidence in ("manual", "runtime")


def _svg_path(source: Dot, target: Dot) -> str:
    if target.y < source.y:
        # A link back in time, as in a cycle, goes round the outside so that it hides no other.
        return f"M{source.x - 7} {source.y} C2 {source.y} 2 {target.y} {target.x - 10} {target.y}"
    bend, end = target.y - _ROW_HEIGHT + 8, target.y - 10
    curve = f"C{source.x} {end - 14} {target.x} {bend + 8} {target.x} {end}"
    return f"M{source.x} {source.y} V{bend} {curve}"

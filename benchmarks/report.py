"""Judges a suite's figures against their targets, and formats them as a Markdown table."""

from collections.abc import Sequence
from dataclasses import dataclass

_DECIMALS = {"s": 3, "ms": 1, "MB": 1}
_MAX_NOTES = 20


@dataclass(frozen=True)
class Row:
    measure: str
    figure: str
    against: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None
    """Whether the target is met. It is None if there is no target, or nothing to compare with."""
    notes: Sequence[str] = ()


def figure(measure: str, value: float, unit: str, at_most: float | None = None) -> Row:
    if at_most is None:
        return Row(measure, _shown(value, unit))
    return Row(measure, _shown(value, unit), target=f"<= {at_most:g} {unit}", met=value <= at_most)


def ratio(
    measure: str, value: float, unit: str, against: tuple[str, float] | None, at_most: float
) -> Row:
    """Return a row for `value` divided by the named figure that it is measured against."""
    target = f"<= {at_most:g}x"
    if against is None:
        return Row(measure, _shown(value, unit), target=target)
    name, other = against
    quotient, theirs = value / other, f"{_shown(other, unit)} ({name})"
    return Row(
        measure, _shown(value, unit), theirs, f"{quotient:.3f}x", target, quotient <= at_most
    )


def differences_row(measure: str, found: Sequence[str]) -> Row:
    return Row(measure, f"{len(found):,}", target="0", met=not found, notes=found)


def table(rows: Sequence[Row]) -> str:
    verdicts = {True: "met", False: "MISSED", None: ""}
    cells = [
        ("Measure", "Beacon", "Against", "Ratio", "Target", "Result"),
        *((r.measure, r.figure, r.against, r.ratio, r.target, verdicts[r.met]) for r in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells]
    lines.insert(1, f"|{'|'.join('-' * (width + 2) for width in widths)}|")
    for row in rows:
        if row.notes:
            lines += ["", f"{row.measure}:", *(f"- {note}" for note in row.notes[:_MAX_NOTES])]
        if len(row.notes) > _MAX_NOTES:
            lines.append(f"- and {len(row.notes) - _MAX_NOTES:,} more")
    return "\n".join(lines)


def _shown(value: float, unit: str) -> str:
    return f"{value:,.{_DECIMALS.get(unit, 0)}f} {unit}"

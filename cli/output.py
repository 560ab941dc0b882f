"""Prints text, tables and JSON.

Everything from a transcript passes through here, so that its control characters never reach the
terminal.
"""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from numbers import Number

from ..core.model.text import money, one_line, printable, to_json


def say(text: str = "") -> None:
    print(printable(text))


def say_heading(text: str) -> None:
    is_styled = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    print(f"\x1b[1m{printable(text)}\x1b[0m" if is_styled else printable(text))


def warn(text: str, label: str = "warning") -> None:
    print(f"{label}: {printable(text)}", file=sys.stderr)


def note(text: str) -> None:
    warn(text, "note")


def say_json(value: object) -> None:
    print(to_json(value, indent=2))


def say_json_list(items: Iterable[object]) -> None:
    """Print what `say_json` prints for a list, with only one item in memory at a time."""
    before = "["
    for item in items:
        print(before, to_json([item], indent=2)[1:-2], sep="", end="")
        before = ","
    print("[]" if before == "[" else "\n]")


def say_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], max_width: int | None = None
) -> None:
    for line in table_lines(header, rows, max_width):
        print(line)


def table_lines(
    header: Sequence[str], rows: Iterable[Sequence[object]], max_width: int | None
) -> Iterator[str]:
    """Yield the lines of a table, with numbers aligned right and cells cut at `max_width`."""
    from rich.cells import cell_len

    values = list(rows)
    lines = [[one_line(cell_text(value), max_width) for value in row] for row in (header, *values)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = [any(_is_number(row[at]) for row in values) for at in range(len(header))]
    for line in lines if any(header) else lines[1:]:
        cells: list[str] = []
        for text, width, to_right in zip(line, widths, numeric, strict=True):
            padding = " " * (width - cell_len(text))
            cells.append(padding + text if to_right else text + padding)
        yield "  ".join(cells).rstrip()


class Figure(str):
    """A number that is already formatted as text, but is still aligned right in a table."""


def count(number: int | None) -> Figure:
    return Figure("" if number is None else f"{number:,}")


def dollars(amount: float | None) -> Figure:
    return Figure(money(amount))


def when(moment: datetime | None) -> str:
    """Format a time to the minute in the user's zone, or return "never" if there is none."""
    from ..core.config.timezone import in_zone

    return f"{in_zone(moment):%Y-%m-%d %H:%M}" if moment else "never"


def _is_number(value: object) -> bool:
    return not isinstance(value, bool) and isinstance(value, Number | Figure)


def cell_text(value: object) -> str:
    """Return the text for a value in a table or a CSV file."""
    if value is None:
        return ""
    if isinstance(value, bytes):
        return "".join(chr(b) if 32 <= b < 127 and b != 92 else f"\\x{b:02X}" for b in value)
    return to_json(value) if type(value) in (list, tuple, dict, bool) else str(value)

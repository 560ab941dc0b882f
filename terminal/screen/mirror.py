"""Draws a copy of an emulator's screen in a window of another size, above a line of notice."""

from ..program import Size
from .drawing import NEUTRAL
from .emulator import Emulator
from .rows import PLAIN, Rows


def draw_mirror(emulator: Emulator, window: Size, notice: str) -> bytes:
    """Return output that redraws the whole window. If the rows do not fit, it has the newest."""
    rows, height, room = Rows(emulator), emulator.get("ROWS"), window.rows - 1
    lines: list[str] = []
    for y in reversed(range(height)):
        if len(lines) == room:
            break
        if (line := rows.line(y, window.cols)) or lines or y < room:
            lines.insert(0, line)
    lines += [""] * (room - len(lines))
    lines.append(f"\x1b[7m{notice[: window.cols]}")
    drawn = "".join(f"\x1b[{y + 1}H\x1b[K{line}{PLAIN}" for y, line in enumerate(lines))
    # Wrapping is off meanwhile, since a wide character in the last row could scroll the window.
    return f"{NEUTRAL}\x1b[?2026h\x1b[?25l\x1b[?7l{drawn}\x1b[?7h\x1b[?2026l".encode()

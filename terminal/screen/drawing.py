"""Writes the output that gives another terminal the screen and the modes of a saved emulator."""

import re
from contextlib import closing
from typing import Any

from .emulator import Emulator, new_struct
from .rows import PLAIN, Rows

_MAX_HISTORY_BYTES = 2 << 20
_ALTERNATE_SCREENS = (1049, 1047, 47)
_ORIGIN = 6
_INSERT, _NEW_LINE = 4, 20
# These are for cursor keys, reverse video, wrapping, the cursor, the keypad, the mouse, focus,
# pasting, and reports of the colour scheme and the size. A later mouse mode overrides an earlier.
_MODES = (1, 5, 7, 25, 45, 66, 9, 1000, 1002, 1003, 1005, 1015, 1006, 1016, 1004, 2004, 2031, 2048)
# This ends an unfinished sequence, and undoes all that would change how text is drawn.
NEUTRAL = "\x18\x1b[?2026l\x1b[0m\x1b]8;;\x1b\\\x1b[?6l\x1b[r\x1b[?7h\x1b[4l\x1b(B\x0f"
_CLEAR = "\x1b[H\x1b[J"
_NO_KEYBOARD_PROTOCOL = "\x1b[=0;1u\x1b[>4m"


def draw(saved: bytes, *, for_shell: bool) -> bytes:
    """Return the output. A shell keeps its scrollback, and what an alternate screen covers."""
    with closing(Emulator.restored(saved)) as emulator:
        if switch := _alternate_screen(emulator):
            before = "" if for_shell else _under_alternate_screen(saved, switch)
            before += f"\x1b[?{switch}h"
        else:
            before = "\x1b[?1049l" + NEUTRAL if for_shell else _history(emulator)
        return (NEUTRAL + before + _CLEAR + Rows(emulator).screen() + _state(emulator)).encode()


def draw_and_spoil(emulator: Emulator) -> bytes:
    """Draw an emulator that cannot be copied. It is of no use afterwards."""
    switch = _alternate_screen(emulator)
    before = f"\x1b[?{switch}h" if switch else _history(emulator)
    return (before + Rows(emulator).screen() + _state(emulator)).encode()


def _alternate_screen(emulator: Emulator) -> int | None:
    """Return the mode that switched to the alternate screen, if that is the one in use."""
    if not emulator.get("ACTIVE_SCREEN", "GhosttyTerminalScreen"):
        return None
    return next(filter(emulator.has_mode, _ALTERNATE_SCREENS), _ALTERNATE_SCREENS[0])


def _under_alternate_screen(saved: bytes, switch: int) -> str:
    with closing(Emulator.restored(saved)) as emulator:
        emulator.write(b"\x18\x1b[?%dl" % switch)
        return _history(emulator) + Rows(emulator).screen() + _move_to(*_cursor(emulator))


def _history(emulator: Emulator) -> str:
    """Return what prints the scrollback, and then scrolls it off the screen."""
    if not (count := emulator.get("SCROLLBACK_ROWS", "size_t")):
        return ""
    selection, options = new_struct("GhosttySelection"), _formatter_options()
    first = emulator.place(0, 0, "HISTORY")
    last = emulator.place(emulator.get("COLS") - 1, count - 1, "HISTORY")
    selection.start, selection.end = first[0], last[0]
    options.selection, options.unwrap = selection, True
    text = emulator.formatted(options)
    if len(text) > _MAX_HISTORY_BYTES:
        text = text[-_MAX_HISTORY_BYTES:].partition(b"\r\n")[2]
    # The formatter leaves out the blank rows at the end.
    rows, height, blank = Rows(emulator), emulator.get("ROWS"), 0
    while blank < min(count - 1, height) and rows.is_blank_in_history(count - 1 - blank):
        blank += 1
    return text.decode(errors="replace") + PLAIN + "\r\n" * (blank + height)


def _state(emulator: Emulator) -> str:
    """Return what sets the modes, the cursors and the style. This erases the emulator's screen."""
    (x, y), has_origin = _cursor(emulator), emulator.has_mode(_ORIGIN)
    is_wrap_pending = emulator.get("CURSOR_PENDING_WRAP", "bool") and x == emulator.get("COLS") - 1
    last_cell = Rows(emulator).last_cell(y) if is_wrap_pending else ""
    emulator.write(b"\x18")  # This ends an unfinished sequence or character.
    modes, shape = _modes(emulator), _cursor_shape(emulator)
    # On an empty screen, the formatter writes only the state that it is asked for.
    emulator.write(b"\x1b[2J\x1b[3J")
    layout, pen = _formatter_options(), _formatter_options()
    layout.extra.scrolling_region = layout.extra.keyboard = True
    layout.extra.screen.kitty_keyboard = True
    pen.extra.screen.style = pen.extra.screen.hyperlink = pen.extra.screen.charsets = True
    region_and_keyboard, style = (emulator.formatted(each).decode() for each in (layout, pen))
    if has_origin and (region := re.search(r"\[(\d+);\d+r", region_and_keyboard)):
        y = max(y + 1 - int(region[1]), 0)
    emulator.write(b"\x1b8")
    saved_cursor = f"{_move_to(*_cursor(emulator))}\x1b7"
    origin = f"\x1b[?{_ORIGIN}h" if has_origin else ""
    cursor = origin + _move_to(x, y) + last_cell + shape
    return saved_cursor + _NO_KEYBOARD_PROTOCOL + region_and_keyboard + cursor + modes + style


def _modes(emulator: Emulator) -> str:
    modes = {f"?{each}": emulator.has_mode(each) for each in _MODES}
    modes |= {str(each): emulator.has_mode(each, is_private=False) for each in (_INSERT, _NEW_LINE)}
    # Switching one mouse mode off ends the others too, so that comes first.
    in_order = sorted(modes, key=modes.__getitem__)
    return "".join(f"\x1b[{name}{'h' if modes[name] else 'l'}" for name in in_order)


def _cursor_shape(emulator: Emulator) -> str:
    """Return what makes the cursor an underline or a bar. A block is taken for the default."""
    shape = re.search(rb"[3-6] q", emulator.reply_to(b"\x1bP$q q\x1b\\"))
    return f"\x1b[{shape[0].decode()}" if shape else ""


def _cursor(emulator: Emulator) -> tuple[int, int]:
    return emulator.get("CURSOR_X"), emulator.get("CURSOR_Y")


def _move_to(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"


def _formatter_options() -> Any:
    return new_struct("GhosttyFormatterTerminalOptions")

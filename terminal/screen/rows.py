"""Writes the rows of an emulator's screen as text and escape sequences.

The library's formatter is not exact enough for this. It gives a gap the colours of the text before
it, and leaves out links and rows that have only a background.
"""

import re
from itertools import groupby
from typing import Any, NamedTuple

from .emulator import Emulator, check, ffi, lib, new_struct, read

_ATTRIBUTES = {
    "bold": 1,
    "faint": 2,
    "italic": 3,
    "blink": 5,
    "inverse": 7,
    "invisible": 8,
    "strikethrough": 9,
    "overline": 53,
}
_FOREGROUND, _BACKGROUND, _UNDERLINE = 38, 48, 58
_MAX_LINK_BYTES = 4096
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")
PLAIN = "\x1b[0m"
_END_OF_LINK = "\x1b]8;;\x1b\\"


class _Cell(NamedTuple):
    text: str
    """This is empty if nothing was written in the cell."""
    width: int
    style: str
    link: str


_BLANK = _Cell("", 1, PLAIN, "")


class Rows:
    """Reads an emulator, to which nothing may be written meanwhile."""

    def __init__(self, emulator: Emulator) -> None:
        self._emulator, self._cols = emulator, emulator.get("COLS")
        self._known: dict[tuple[Any, int], _Cell] = {}

    def screen(self) -> str:
        """Return what draws every row on a blank screen."""
        pieces: list[str] = []
        is_continued, height = False, self._emulator.get("ROWS")
        for y in range(height):
            place = self._emulator.place(0, y)
            row = read("GhosttyRow", lib.ghostty_grid_ref_row, place)
            wraps = y + 1 < height and read(
                "bool", lib.ghostty_row_get, row, lib.GHOSTTY_ROW_DATA_WRAP
            )
            cells = self._cells(place)
            while not wraps and cells and cells[-1] == _BLANK:
                cells.pop()
            # A line that wraps by itself is joined again when the viewer becomes wider.
            if is_continued:
                pieces.append(f"{PLAIN} \r")
            elif cells:
                pieces.append(f"\x1b[{y + 1}H")
            pieces.append(self._drawn(cells, 0, fills=wraps))
            is_continued = wraps
        return "".join(pieces) + PLAIN

    def line(self, y: int, width: int) -> str:
        """Return what draws the first `width` cells of a row, from the start of a blank line."""
        cells = self._cells(self._emulator.place(0, y))[:width]
        while cells and (cells[-1] == _BLANK or (len(cells) == width and cells[-1].width == 2)):
            cells.pop()
        return self._drawn(cells, 0, fills=True)

    def last_cell(self, y: int) -> str:
        """Return what draws a row's last cell, after which the next character wraps."""
        cells = self._cells(self._emulator.place(0, y))[-2:]
        cells = cells if cells[0].width == 2 else cells[-1:]
        x = self._cols - len(cells)
        return f"\x1b[{x + 1}G{self._drawn(cells, x, fills=True)}"

    def is_blank_in_history(self, y: int) -> bool:
        return not any(cell.text for cell in self._cells(self._emulator.place(0, y, "HISTORY")))

    def _drawn(self, cells: list[_Cell], x: int, *, fills: bool) -> str:
        """Draw cells from column `x`. Gaps are erased, or with `fills` are written as spaces."""
        pieces: list[str] = []
        for (style, link, is_gap), run in groupby(
            (cell for cell in cells if cell.width), lambda c: (c.style, c.link, not c.text)
        ):
            pieces.append(f"{style}\x1b]8;;{link}\x1b\\" if link else style)
            if is_gap and not fills:
                x += (count := len(list(run)))
                pieces.append(f"\x1b[{count}X\x1b[{x + 1}G")
            for cell in () if is_gap and not fills else run:
                x += cell.width
                pieces.append(cell.text or " ")
                # Terminals disagree about the width of some emoji.
                if (cell.width > 1 or len(cell.text) > 1) and x < self._cols:
                    pieces.append(f"\x1b[{x + 1}G")
            pieces.append(_END_OF_LINK if link else "")
        return "".join(pieces)

    def _cells(self, place: Any) -> list[_Cell]:
        cells: list[_Cell] = []
        packed, page, fetch = ffi.new("GhosttyCell*"), place.node, lib.ghostty_grid_ref_cell
        for x in range(self._cols):
            place.x = x
            fetch(place, packed)
            # Equal values on one page of memory are equal cells, but for graphemes and links.
            if not (cell := self._known.get(key := (page, packed[0]))):
                cell = _read_cell(place, packed[0])
                if len(cell.text) < 2 and not cell.link:
                    self._known[key] = cell
            cells.append(cell)
        return cells


def _read_cell(place: Any, packed: int) -> _Cell:
    def field(name: str, c_type: str) -> Any:
        return read(c_type, lib.ghostty_cell_get, packed, getattr(lib, f"GHOSTTY_CELL_DATA_{name}"))

    content, text, codes = field("CONTENT_TAG", "GhosttyCellContentTag"), "", list[str]()
    if content == lib.GHOSTTY_CELL_CONTENT_BG_COLOR_PALETTE:
        codes = [_from_palette(_BACKGROUND, field("COLOR_PALETTE", "uint8_t"))]
    elif content == lib.GHOSTTY_CELL_CONTENT_BG_COLOR_RGB:
        codes = [_from_rgb(_BACKGROUND, field("COLOR_RGB", "GhosttyColorRgb"))]
    else:
        text, codes = _text(place), _style(place)
    widths = {lib.GHOSTTY_CELL_WIDE_WIDE: 2, lib.GHOSTTY_CELL_WIDE_SPACER_TAIL: 0}
    return _Cell(
        text,
        widths.get(field("WIDE", "GhosttyCellWide"), 1),
        f"\x1b[{';'.join(['0', *codes])}m",
        _link(place) if field("HAS_HYPERLINK", "bool") else "",
    )


def _text(place: Any) -> str:
    length = ffi.new("size_t*")
    lib.ghostty_grid_ref_graphemes(place, ffi.NULL, 0, length)
    characters = ffi.new("uint32_t[]", length[0])
    lib.ghostty_grid_ref_graphemes(place, characters, len(characters), length)
    return _CONTROLS.sub(" ", "".join(map(chr, characters)))


def _link(place: Any) -> str:
    address, length = ffi.new("uint8_t[]", _MAX_LINK_BYTES), ffi.new("size_t*")
    check(lib.ghostty_grid_ref_hyperlink_uri(place, address, len(address), length), "hyperlink")
    return _CONTROLS.sub("", ffi.buffer(address, length[0])[:].decode(errors="replace"))


def _style(place: Any) -> list[str]:
    style = new_struct("GhosttyStyle")
    check(lib.ghostty_grid_ref_style(place, style), "style")
    codes = [str(code) for name, code in _ATTRIBUTES.items() if getattr(style, name)]
    if style.underline:
        codes.append("4" if style.underline == 1 else f"4:{style.underline}")
    for layer, colour in (
        (_FOREGROUND, style.fg_color),
        (_BACKGROUND, style.bg_color),
        (_UNDERLINE, style.underline_color),
    ):
        if colour.tag == lib.GHOSTTY_STYLE_COLOR_PALETTE:
            codes.append(_from_palette(layer, colour.value.palette))
        elif colour.tag == lib.GHOSTTY_STYLE_COLOR_RGB:
            codes.append(_from_rgb(layer, colour.value.rgb))
    return codes


def _from_palette(layer: int, index: int) -> str:
    if index < 16 and layer != _UNDERLINE:  # Programs mostly use these older codes.
        return str(layer - 8 + index if index < 8 else layer + 44 + index)
    return f"{layer};5;{index}"


def _from_rgb(layer: int, colour: Any) -> str:
    return f"{layer};2;{colour.r};{colour.g};{colour.b}"

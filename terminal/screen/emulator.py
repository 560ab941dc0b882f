"""Wraps the parts of libghostty-vt that Beacon uses. The library's own headers document them."""

import weakref
from collections.abc import Callable
from typing import Any, Self, cast

from pyghostty import core  # pyright: ignore[reportMissingTypeStubs]

from ..program import Size

_binding = cast(Any, core)
ffi, lib, check, new_struct = _binding.ffi, _binding.lib, _binding.check, _binding.init_sized
EmulatorError: type[Exception] = _binding.GhosttyError

# This is about 11,000 rows of 80 columns. A limit in rows would make scrolling four times slower.
_SCROLLBACK_BYTES = 8 << 20
_MAX_UNFINISHED_BYTES = 1 << 20
_GRAPHEME_CLUSTERS = 2027
_START_OF_IGNORED_STRING = b"\x18\x1b]999;"


class Emulator:
    """A screen, its scrollback and its modes. Only one thread may use it at a time."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self.close = weakref.finalize(self, lib.ghostty_terminal_free, handle)
        self.close.atexit = False  # Its thread may still be using it.

    @classmethod
    def blank(cls, size: Size) -> Self:
        made = ffi.new("GhosttyTerminal*")
        check(lib.ghostty_terminal_new(ffi.NULL, made, size.cols, size.rows), "terminal_new")
        emulator = cls(made[0])
        emulator._set("SCROLLBACK_MAX_BYTES", "size_t", _SCROLLBACK_BYTES)
        emulator._set("CONTINUATION_MAX_BYTES", "size_t", _MAX_UNFINISHED_BYTES)
        # Output may not make the server keep or decode images and fonts.
        emulator._set("KITTY_IMAGE_STORAGE_LIMIT", "uint64_t", 0)
        emulator._set("GLYPH_PROTOCOL", "bool", False)
        emulator._set("APC_MAX_BYTES", "size_t", 0)
        emulator._set("CLIPBOARD_WRITE_MAX_BYTES", "size_t", 0)
        # The page also gives two cells to an emoji that is made of several characters.
        emulator._set("MODE_DEFAULT", "GhosttyTerminalModeConfig", (_GRAPHEME_CLUSTERS, True))
        return emulator

    @classmethod
    def restored(cls, saved: bytes) -> Self:
        """Make an emulator from what `save` returned."""
        decoder, made = ffi.new("GhosttySnapshotDecoder*"), ffi.new("GhosttyTerminal*")
        check(lib.ghostty_snapshot_decoder_new_buf(ffi.NULL, decoder, saved, len(saved)), "decoder")
        try:
            check(lib.ghostty_snapshot_decoder_decode(decoder[0], made), "decode")
        finally:
            lib.ghostty_snapshot_decoder_free(decoder[0])
        return cls(made[0])

    def write(self, output: bytes) -> None:
        lib.ghostty_terminal_vt_write(self._handle, output, len(output))

    def resize(self, size: Size) -> None:
        check(lib.ghostty_terminal_resize(self._handle, size.cols, size.rows, 1, 1), "resize")

    def unfinished(self) -> bytes:
        """Return the start of the sequence or character in which the output ended, if any."""
        try:
            return _allocated(lib.ghostty_terminal_continuation_alloc, self._handle)
        except EmulatorError:
            # It was too long to keep. Its rest must not be shown as text.
            self.write(_START_OF_IGNORED_STRING)
            return _allocated(lib.ghostty_terminal_continuation_alloc, self._handle)

    def save(self) -> bytes:
        """Return the whole state. Call `unfinished` first, which drops what cannot be saved."""
        return _allocated(lib.ghostty_snapshot_encode_alloc, self._handle)

    def get(self, name: str, c_type: str = "uint16_t") -> int:
        key = getattr(lib, f"GHOSTTY_TERMINAL_DATA_{name}")
        return read(c_type, lib.ghostty_terminal_get, self._handle, key)

    def has_mode(self, number: int, *, is_private: bool = True) -> bool:
        mode = ffi.new("GhosttyTerminalModeConfig*", (number if is_private else number | 1 << 15,))
        check(lib.ghostty_terminal_get(self._handle, lib.GHOSTTY_TERMINAL_DATA_MODE, mode), "mode")
        return mode.value

    def reply_to(self, query: bytes) -> bytes:
        replies: list[bytes] = []

        def note(_terminal: Any, _context: Any, reply: Any, length: int) -> None:
            replies.append(ffi.buffer(reply, length)[:])

        callback = ffi.callback("GhosttyTerminalWritePtyFn", note)
        lib.ghostty_terminal_set(self._handle, lib.GHOSTTY_TERMINAL_OPT_WRITE_PTY, callback)
        self.write(query)
        lib.ghostty_terminal_set(self._handle, lib.GHOSTTY_TERMINAL_OPT_WRITE_PTY, ffi.NULL)
        return b"".join(replies)

    def place(self, x: int, y: int, area: str = "ACTIVE") -> Any:
        """Return a reference to a cell, which is valid until the next write."""
        point = ffi.new("GhosttyPointS*", (getattr(lib, f"GHOSTTY_POINT_TAG_{area}"), (x, y)))
        find = _binding.union_fn(
            "ghostty_terminal_grid_ref",
            "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyGridRef*)",
        )
        place = new_struct("GhosttyGridRef")
        check(find(self._handle, point[0], place), "grid_ref")
        return place

    def formatted(self, options: Any) -> bytes:
        """Return the library's own rendering, as escape sequences."""
        options.emit, made = lib.GHOSTTY_FORMATTER_FORMAT_VT, ffi.new("GhosttyFormatter*")
        check(lib.ghostty_formatter_terminal_new(ffi.NULL, made, self._handle, options[0]), "new")
        try:
            return _allocated(lib.ghostty_formatter_format_alloc, made[0])
        finally:
            lib.ghostty_formatter_free(made[0])

    def _set(self, name: str, c_type: str, value: object) -> None:
        key = getattr(lib, f"GHOSTTY_TERMINAL_OPT_{name}")
        check(lib.ghostty_terminal_set(self._handle, key, ffi.new(f"{c_type}*", value)), name)


def read(c_type: str, function: Callable[..., int], *arguments: object) -> Any:
    """Call a function whose last parameter receives its result."""
    result = ffi.new(f"{c_type}*")
    check(function(*arguments, result), c_type)
    return result[0]


def _allocated(function: Callable[..., int], subject: Any) -> bytes:
    start, length = ffi.new("uint8_t**"), ffi.new("size_t*")
    check(function(subject, ffi.NULL, start, length), "allocating")
    try:
        return ffi.buffer(start[0], length[0])[:] if length[0] else b""
    finally:
        lib.ghostty_free(ffi.NULL, start[0], length[0])

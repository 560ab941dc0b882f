"""Tells a person's key presses from what a terminal sends itself: replies, focus and the mouse."""

import re
import time

_SEQUENCE = re.compile(
    rb"""\x1b(?:
        \[M...                                 # a mouse report of the oldest kind
        | \[(?!M)[0-?]*[ -/]*[@-~]
        | [\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)  # a string, such as a colour or a version
        | O.
        | [^\[\]P_^XO\x1b]                     # a key with Alt
    )""",
    re.DOTALL | re.VERBOSE,
)
_UNFINISHED = re.compile(
    rb"\x1b(?:\[M.{0,2}|\[[0-?]*[ -/]*|[\]P_^X][^\x07\x1b]*\x1b?|O)?\Z", re.DOTALL
)
# The kitty protocol sends a key's code, then its modifiers plus one, then 3 for a release.
_REPORTED_KEY = re.compile(rb"\x1b\[(\d{1,7})(?::\d*)*(?:;(\d{0,3})(?::([123]))?)?(?:;[\d:]*)?u")
_SHIFT_AND_LOCKS = 1 | 64 | 128
_FUNCTION_KEYS = range(57_344, 63_744)
_TEXT_OR_ENTER = re.compile(rb"[\r\n\x20-\x7e\xc2-\xf4]|\x1b\[200~")
# These are the control characters, the arrows and function keys, and keys with Alt.
_OTHER_KEY = re.compile(
    rb"[\x00-\x1a\x1c-\x1f\x7f]|\x1b(?:\[[\d;]*(?::[12])?[A-HPQSZ~]|O.|[^\[\]P_^XO\\])", re.DOTALL
)
_MAX_SEQUENCE_LENGTH = 1 << 16
_ESCAPE_KEY_SECONDS = 0.2
_SPLIT_REPLY_SECONDS = 2


class Keys:
    """Scans a viewer's input for a key press, even if an escape sequence arrives in pieces."""

    def __init__(self) -> None:
        self._held: bytes = b""
        self._held_until = 0.0

    def from_first_key(self, data: bytes, *, any_key: bool = False) -> bytes:
        """Return the input from the first key on, or nothing if it has none.

        Only a printable key, Enter or a paste counts, unless `any_key` is true.
        """
        data, at = (self._held if time.monotonic() < self._held_until else b"") + data, 0
        self._held = b""
        if any_key and data == b"\x1b":
            return data
        while at < len(data):
            if (
                _TEXT_OR_ENTER.match(data, at)
                or _is_reported_key(data, at, any_key)
                or (any_key and _OTHER_KEY.match(data, at))
            ):
                return data[at:]
            if sequence := _SEQUENCE.match(data, at):
                at = sequence.end()
            elif _UNFINISHED.match(data, at):
                self._held = data[at:][:_MAX_SEQUENCE_LENGTH]
                timeout = _ESCAPE_KEY_SECONDS if len(self._held) == 1 else _SPLIT_REPLY_SECONDS
                self._held_until = time.monotonic() + timeout
                break
            else:
                at += 1
        return b""


def _is_reported_key(data: bytes, at: int, any_key: bool) -> bool:
    """Return whether a key that counts is pressed at `at`, in the kitty protocol."""
    if not (key := _REPORTED_KEY.match(data, at)):
        return False
    code, modifiers = int(key[1]), int(key[2] or 1) - 1
    is_text = code == 13 or (code >= 32 and code != 127 and code not in _FUNCTION_KEYS)
    counts = (
        code not in _FUNCTION_KEYS if any_key else is_text and not modifiers & ~_SHIFT_AND_LOCKS
    )
    return counts and key[3] != b"3"

"""Read a JSON Lines transcript that only grows, and continue where the last reading stopped."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import zip_longest
from typing import BinaryIO, ClassVar, Generic, TypeVar, cast
from zlib import crc32

import msgspec

from ...core import log
from ...core.model.decoding import BAD_DATA
from ...core.model.event import MESSAGE, PROMPT, Event, Item
from .lines import MAX_LINE_LENGTH, last_lines, open_lines, recover_records
from .reader import Progress, Source
from .recorder import Context, Recorder

_MAX_HELD = 256
_GLANCE_HEAD = 1 << 20
_GLANCE_TAIL = 1 << 14


class LogState(msgspec.Struct, kw_only=True, omit_defaults=True):
    """How far a file has been read. The cursor keeps this, and a reader may add fields to it."""

    offset: int = 0
    checksum: int = 0
    """The CRC-32 of all the bytes before the offset."""
    lines: int = 0
    context: Context = msgspec.field(default_factory=Context)
    held: dict[str, tuple[int, int]] = {}
    """The place of each record that a later one needs, such as a call that awaits its result."""
    understood: bool = False
    """True once the file has given a prompt or a message."""


class _ReadBefore(msgspec.Struct):
    """The part of a `LogState` that every version of every reader keeps in the same way."""

    offset: int = 0
    checksum: int = 0


T = TypeVar("T")
R = TypeVar("R")
S = TypeVar("S", bound=LogState)


class Log(ABC, Generic[R, S]):
    """One reading of one file. A subclass says what each record means."""

    record_type: ClassVar[type]
    state_type: ClassVar[type]

    def __init__(self, source: Source, progress: Progress) -> None:
        self.source = source
        self.progress = progress
        self._decoder = cast("msgspec.json.Decoder[R]", msgspec.json.Decoder(self.record_type))
        self._read_before = _decode_state(progress.state, _ReadBefore)
        state = b"null" if progress.from_start else progress.state
        self._begin(cast(S, _decode_state(state, self.state_type)))

    def _begin(self, state: S) -> None:
        """Start reading from this state."""
        self.state = state
        self.out = Recorder(self.source.harness, state.context, times=self.progress.times)
        self.held: dict[str, R] = {}
        self.expects_messages = False
        """A subclass sets this at a sign of a conversation, which should then give messages."""
        self._place = (0, 0)
        self._has_jumped_to_end = False
        if not state.offset:
            state.context.session_id = self.source.session_id
            self.out.at(self.source.modified)

    @abstractmethod
    def handle(self, record: R) -> None:
        """Tell `self.out` what happened. Raise `Malformed` to skip a bad record."""

    def is_withholding(self) -> bool:
        """Return True until it is known whether the items so far are this session's own."""
        return False

    def finish(self) -> None:
        """Record whatever is left at the end of the file. A later reading may find more lines."""

    def end_position(self) -> int | None:
        """Return the position that the next record would have, or None if that is not known."""
        return self.state.offset

    def hold(self, key: str, record: R) -> None:
        """Keep a record for a later one that needs it, even if that comes in another reading."""
        self.held[key], self.state.held[key] = record, self._place
        if len(self.held) > _MAX_HELD:
            self.release(next(iter(self.state.held)))

    def release(self, key: str) -> R | None:
        """Return a held record, and stop holding it."""
        self.state.held.pop(key, None)
        return self.held.pop(key, None)

    def read(self) -> Iterator[Item]:
        """Yield the items of the new lines, or of all lines if the file has been rewritten."""
        if self._read_before.offset != self.state.offset:
            # This reading starts afresh, so it would not notice a change by itself.
            with open_lines(self.source.path) as file:
                self.progress.was_rewritten = not _has_same_start(file, self._read_before)
            if self.progress.was_rewritten:
                log.debug("%s has changed since it was last read", self.source.path)
        with open_lines(self.source.path) as file:
            if resumed := self._skip_what_was_read(file):
                yield from self._read_lines(file)
        if not resumed:
            log.debug("reading %s again from its start, because it has changed", self.source.path)
            self.progress.was_rewritten = True
            self._begin(self.state_type())
            with open_lines(self.source.path) as file:
                yield from self._read_lines(file)
        self.finish()
        yield from self._take_items()
        is_suspect = self.expects_messages or self.progress.drift or self.progress.malformed
        if is_suspect and self.source.is_transcript and not self.state.understood:
            self.progress.no_messages_in(self.source)
        self.progress.keep(self.state)
        self.progress.records = self.state.lines
        self.progress.end = self.end_position()

    def glance(self) -> Iterator[Item]:
        """Yield the items of the file's start, up to the first prompt, and of its last lines."""
        with open_lines(self.source.path) as file:
            while self.state.offset < _GLANCE_HEAD and (line := file.readline(_GLANCE_HEAD)):
                self._take_line(line)
                if not self.is_withholding() and _has_action(self.out.items, PROMPT):
                    break
            self._has_jumped_to_end = True
            for line in last_lines(file, self.state.offset, self.source.size, _GLANCE_TAIL):
                self._take_line(line)
        self.finish()
        yield from self.out.take()

    def _skip_what_was_read(self, file: BinaryIO) -> bool:
        """Move past what was read before, and load the held records.

        Return False if those bytes have changed.
        """
        state = self.state
        checksum = at = 0
        lines: dict[int, list[R | None]] = {}
        stops = sorted({offset for offset, _ in state.held.values()} | {state.offset})
        for stop, next_stop in zip_longest(stops, stops[1:]):
            checksum, at = _checksum_up_to(file, stop, checksum, at)
            if at == stop and next_stop:
                line = file.readline(next_stop - at)
                lines[stop] = self._records(line)
                checksum, at = crc32(line, checksum), at + len(line)
        if (at, checksum) != (state.offset, state.checksum):
            return False
        self.held = {key: cast(R, lines[at][index]) for key, (at, index) in state.held.items()}
        return True

    def _read_lines(self, file: BinaryIO) -> Iterator[Item]:
        while line := file.readline(MAX_LINE_LENGTH):
            if line.endswith(b"\n") or self._is_complete(line):
                self._take_line(line)
            elif len(line) < MAX_LINE_LENGTH:
                self.progress.partial = bool(line.strip(b"\0 \r"))
                self._log_skip("it is incomplete, and the next sync reads it again")
                return
            elif not self._skip_long_line(file, line):
                self.progress.partial = True
                self._log_skip("it is too long, and has no end yet")
                return
            if self.out.items and not self.is_withholding():
                yield from self._take_items()

    def _take_items(self) -> list[Item]:
        self.state.understood = self.state.understood or _has_action(
            self.out.items, PROMPT, MESSAGE
        )
        return self.out.take()

    def _take_line(self, line: bytes) -> None:
        state, unknowns = self.state, self.progress.unknowns
        self.out.position = state.offset
        for index, record in enumerate(self._records(line, logs_skips=True)):
            self._place = (state.offset, index)
            try:
                if record is None:
                    self.progress.malformed += 1
                else:
                    self.handle(record)
            except BAD_DATA as error:
                self.progress.malformed += 1
                self._log_skip(f"it has the wrong shape ({type(error).__name__})")
        if self.progress.unknowns != unknowns:
            self._log_skip("its type, or that of a part of it, is unknown")
        state.offset += len(line)
        state.checksum = crc32(line, state.checksum)
        state.lines += not line.isspace()

    def _records(self, line: bytes, *, logs_skips: bool = False) -> list[R | None]:
        """Decode a line's records. None stands for each part of it that cannot be decoded."""
        try:
            return [self._decoder.decode(line)]
        except (ValueError, RecursionError):
            records: list[R | None] = []
            for piece in recover_records(line):
                records.append(self._decode_or_none(piece) if piece else None)
                if logs_skips and records[-1] is None:
                    self._log_skip("it has the wrong shape" if piece else "it is not a JSON object")
            return records

    def _log_skip(self, why: str) -> None:
        place = "near the end" if self._has_jumped_to_end else f"at offset {self.state.offset}"
        log.debug("skipped a record %s of %s: %s", place, self.source.path, why)

    def _decode_or_none(self, piece: bytes) -> R | None:
        try:
            return self._decoder.decode(piece)
        except (ValueError, RecursionError):
            return None

    def _is_complete(self, last_line: bytes) -> bool:
        """Return whether a last line is a whole record that lacks only its newline.

        Such a line cannot be the start of a longer record, so it is safe to read.
        """
        ends_a_record = last_line.rstrip(b"\0 \r").endswith(b"}")
        return ends_a_record and None not in self._records(last_line)

    def _skip_long_line(self, file: BinaryIO, piece: bytes) -> bool:
        """Move past a line that is too long to hold. Return False if it has no end yet."""
        checksum, length = crc32(piece, self.state.checksum), len(piece)
        while not piece.endswith(b"\n"):
            if not (piece := file.readline(1 << 20)):
                return False
            checksum, length = crc32(piece, checksum), length + len(piece)
        self._log_skip(f"it is too long ({length} bytes)")
        self.state.checksum = checksum
        self.state.offset += length
        self.state.lines += 1
        self.progress.malformed += 1
        return True


def _decode_state(state: bytes | msgspec.Raw, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(state, type=shape)
    except msgspec.ValidationError:
        return shape()


def _checksum_up_to(file: BinaryIO, stop: int, checksum: int = 0, at: int = 0) -> tuple[int, int]:
    """Read up to the offset `stop`. Return the checksum so far, and the offset reached."""
    while at < stop and (block := file.read(min(stop - at, 1 << 20))):
        checksum, at = crc32(block, checksum), at + len(block)
    return checksum, at


def _has_same_start(file: BinaryIO, before: _ReadBefore) -> bool:
    return _checksum_up_to(file, before.offset) == (before.checksum, before.offset)


def _has_action(items: list[Item], *actions: str) -> bool:
    return any(isinstance(item, Event) and item.action in actions for item in items)

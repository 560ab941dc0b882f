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
from .checksums import SMALL_FILE, BytesRead, FileStatus
from .lines import BUFFER, MAX_LINE_LENGTH, last_lines, open_lines, recover_records
from .reader import Progress, Source
from .recorder import Context, Recorder

_MAX_HELD = 256
_GLANCE_HEAD = 1 << 20
_GLANCE_TAIL = 1 << 14
_SKIPPING_BUFFER = 1 << 12


class LogState(BytesRead, kw_only=True, omit_defaults=True):
    """How far a file has been read. The cursor keeps this, and a reader may add fields to it."""

    lines: int = 0
    context: Context = msgspec.field(default_factory=Context)
    held: dict[str, tuple[int, int]] = {}
    """The place of each record that a later one needs, such as a call that awaits its result."""
    understood: bool = False
    """True once the file has given a prompt or a message."""
    status: FileStatus | None = None
    """A large file's status when the last reading began."""
    held_checksum: int = 0
    """The CRC-32 of a large file's lines that have held records."""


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
        self._read_before = _decode_state(progress.state, BytesRead)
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
        status = FileStatus.of(self.source.path)
        before = None if self.progress.checks_all else self.state.status
        may_skip = before is not None and status.may_only_have_grown(before)
        with open_lines(self.source.path, _SKIPPING_BUFFER if may_skip else BUFFER) as file:
            if resumed := self._skip_what_was_read(file) if may_skip else self._check_all(file):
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
        self._prepare_to_skip(status)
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

    def _check_all(self, file: BinaryIO) -> bool:
        """Read past what was read before, and load the held records.

        Return False if those bytes have changed.
        """
        state, again = self.state, BytesRead()
        lines: dict[int, bytes] = {}
        stops = sorted({offset for offset, _ in state.held.values()} | {state.offset})
        for stop, next_stop in zip_longest(stops, stops[1:]):
            again.add_from(file, stop)
            if again.offset == stop and next_stop:
                lines[stop] = file.readline(next_stop - stop)
                again.add(lines[stop])
        if not again.is_same_as(state):
            return False
        state.block_ends = again.block_ends
        self._load_held(lines)
        return True

    def _skip_what_was_read(self, file: BinaryIO) -> bool:
        """Do as `_check_all` does, but check only the two ends and the held records.

        Later polls check the rest, a little at a time.
        """
        state, lines = self.state, self._held_lines(file)
        if _checksum_of(lines) != state.held_checksum or not state.has_same_ends(file):
            return False
        file.seek(state.offset)
        self._load_held(lines)
        self.progress.unchecked_blocks = len(state.block_ends)
        return True

    def _prepare_to_skip(self, status: FileStatus) -> None:
        """Note what the next reading needs to skip most of a large file, unless it is packed."""
        state = self.state
        if state.offset <= SMALL_FILE or self.source.path.endswith(".zst"):
            state.block_ends = []
            return
        if self.progress.unchecked_blocks:
            # The checks go round the whole file from where they are, so the new blocks count too.
            self.progress.unchecked_blocks = len(state.block_ends)
        with open_lines(self.source.path, _SKIPPING_BUFFER) as file:
            state.status, state.held_checksum = status, _checksum_of(self._held_lines(file))

    def _held_lines(self, file: BinaryIO) -> dict[int, bytes]:
        offsets = sorted({offset for offset, _ in self.state.held.values()})
        return {at: file.readline(self.state.offset - file.seek(at)) for at in offsets}

    def _load_held(self, lines: dict[int, bytes]) -> None:
        records = {at: self._records(line) for at, line in lines.items()}
        places = self.state.held.items()
        self.held = {key: cast(R, records[at][index]) for key, (at, index) in places}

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
        try:
            record = self._decoder.decode(line)
        except (ValueError, RecursionError):
            for index, record in enumerate(self._recovered(line, logs_skips=True)):
                self._take_record(record, index)
        else:
            self._take_record(record, 0)
        if self.progress.unknowns != unknowns:
            self._log_skip("its type, or that of a part of it, is unknown")
        state.add(line)
        state.lines += not line.isspace()

    def _take_record(self, record: R | None, index: int) -> None:
        self._place = (self.state.offset, index)
        try:
            if record is None:
                self.progress.malformed += 1
            else:
                self.handle(record)
        except BAD_DATA as error:
            self.progress.malformed += 1
            self._log_skip(f"it has the wrong shape ({type(error).__name__})")

    def _records(self, line: bytes) -> list[R | None]:
        """Decode a line's records. None stands for each part of it that cannot be decoded."""
        try:
            return [self._decoder.decode(line)]
        except (ValueError, RecursionError):
            return self._recovered(line)

    def _recovered(self, line: bytes, *, logs_skips: bool = False) -> list[R | None]:
        """Do as `_records` does, for a line that is not one valid record."""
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
        state = self.state
        read = BytesRead(offset=state.offset, checksum=state.checksum)
        read.add(piece)
        while not piece.endswith(b"\n"):
            if not (piece := file.readline(1 << 20)):
                return False
            read.add(piece)
        self._log_skip(f"it is too long ({read.offset - state.offset} bytes)")
        state.offset, state.checksum = read.offset, read.checksum
        state.block_ends += read.block_ends
        self.state.lines += 1
        self.progress.malformed += 1
        return True


def _decode_state(state: bytes | msgspec.Raw, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(state, type=shape)
    except msgspec.ValidationError:
        return shape()


def _checksum_of(lines: dict[int, bytes]) -> int:
    return crc32(b"".join(lines.values()))


def _has_same_start(file: BinaryIO, before: BytesRead) -> bool:
    again = BytesRead()
    again.add_from(file, before.offset)
    return again.is_same_as(before)


def _has_action(items: list[Item], *actions: str) -> bool:
    return any(isinstance(item, Event) and item.action in actions for item in items)

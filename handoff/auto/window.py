"""What is remembered about a session's context window, and what makes it start afresh."""

from ...core.fs.state import CacheFile


class Window(CacheFile, kw_only=True):
    version: int = 1
    transcript: str = ""
    """The name of the file that has been read, as far as `offset`."""
    offset: int = 0
    tokens: int | None = None
    size: int | None = None
    times_emptied: int = 0

    crossed: int | None = None
    """The threshold that has had its one save."""
    may_rearm: bool = False
    """The count also dips between turns, and that is no new start."""
    saved: bool = False
    blocked: bool = False
    unblocked: bool = False

    note: str | None = None
    pickup: str | None = None
    failure: str | None = None

    def empty(self) -> None:
        self.times_emptied += 1
        self.tokens, self.may_rearm = None, True
        self.saved = self.blocked = self.unblocked = False

    def go_on_in(self, transcript: str) -> None:
        """A rewind starts another file, and may or may not bring the count down."""
        self.transcript, self.offset, self.tokens, self.may_rearm = transcript, 0, None, True

    def count(self, tokens: int, size: int | None) -> None:
        # Not every way to cut a conversation short leaves a record.
        if self.tokens and tokens < self.tokens // 2:
            self.empty()
        self.tokens, self.size = tokens, size or self.size
        if self.crossed and self.may_rearm and tokens < self.crossed:
            self.crossed, self.blocked = None, False

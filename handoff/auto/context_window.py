"""Tracks how full a session's context window is, and what has been saved from it."""

from ...core.fs.state import CacheFile


class Window(CacheFile, kw_only=True):
    """The state of one session's automatic handoff, which is kept between hook calls."""

    version: int = 1
    transcript: str = ""
    """The name of the file that has been read, as far as `offset`."""
    offset: int = 0
    tokens: int | None = None
    size: int | None = None
    times_emptied: int = 0

    crossed: int | None = None
    """The threshold that has already caused its one save."""
    may_rearm: bool = False
    """Whether a lower count may reset `crossed`. A dip between two turns must not."""
    saved: bool = False
    blocked: bool = False
    unblocked: bool = False

    note: str | None = None
    pickup: str | None = None
    failure: str | None = None

    def empty(self) -> None:
        """Start afresh, since the context was compacted or cleared."""
        self.times_emptied += 1
        self.tokens, self.may_rearm = None, True
        self.saved = self.blocked = self.unblocked = False

    def switch_transcript(self, transcript: str) -> None:
        """Read another file from its start.

        A rewind begins one, and may or may not lower the count.
        """
        self.transcript, self.offset, self.tokens, self.may_rearm = transcript, 0, None, True

    def count(self, tokens: int, size: int | None) -> None:
        """Note how many tokens the context holds now."""
        # Not every way to cut a conversation short leaves a record.
        if self.tokens and tokens < self.tokens // 2:
            self.empty()
        self.tokens, self.size = tokens, size or self.size
        if self.crossed and self.may_rearm and tokens < self.crossed:
            self.crossed, self.blocked = None, False

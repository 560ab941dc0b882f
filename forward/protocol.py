"""Defines what a destination must do, and the ways in which it can fail.

Each `type` in `[[forward]]` is a module with an `open_destination` function.
"""

from datetime import datetime
from typing import NamedTuple, Protocol

from ..store.change_feed import Changes, Span
from .retry_after import pause_phrase


class Unavailable(Exception):
    """The destination is down, slow or throttling, so the same batch is sent again later.

    The message never holds a credential.
    """

    def __init__(self, message: str, retry_at: datetime | None = None) -> None:
        super().__init__(f"{message}, and {pause_phrase(retry_at)}" if retry_at else message)
        self.retry_at = retry_at
        """The end of the pause that the destination asked for."""


class Failed(Unavailable):
    """The destination failed, and did not say whether this batch or an outage was the cause."""


class Rejected(Exception):
    """The destination will never accept this batch. The message never holds a credential."""


class Destination(Protocol):
    """Another system that receives the store's changes in batches."""

    batch_size: int
    """The most revisions in one batch. A batch of long texts has fewer."""

    def send(self, changes: Changes) -> None:
        """Send the batch, and return only when all of it has been acknowledged."""

    def probe(self) -> None:
        """Check that sending would work, without sending any of the store's rows."""

    def close(self) -> None: ...


class Sent(NamedTuple):
    """What a `SpanDestination` did with a span."""

    until: int
    """The last revision that it has dealt with."""
    has_rows: bool
    warning: str | None = None


class SpanDestination(Protocol):
    """A destination that reads the changes from the store itself, as columns."""

    def send(self, span: Span, *, is_hurried: bool) -> Sent:
        """Send a first part of the span. The part is small if the process may soon exit."""
        ...

    def probe(self) -> None:
        """Check that sending would work, without sending any of the store's rows."""

    def close(self) -> None: ...

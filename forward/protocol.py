"""What a destination does. Each `type` in `[[forward]]` is a module with an `open_destination`."""

from typing import Protocol

from ..store.change_feed import Changes


class Unavailable(Exception):
    """Down, slow or throttling: the same batch is sent again later. Holds no credential."""


class Rejected(Exception):
    """This batch will never be taken. Holds no credential."""


class Destination(Protocol):
    batch_size: int
    """How many revisions it takes at once."""

    def send(self, changes: Changes) -> None:
        """Returns only once all of it is acknowledged."""

    def probe(self) -> None:
        """Show that sending would work, and send nothing of the store's."""

    def close(self) -> None: ...

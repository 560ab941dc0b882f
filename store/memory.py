"""Tell a lack of memory from DuckDB's other errors, so that no file is blamed for it."""

import re

from ..core.errors import BeaconError, reason

# A commit or a checkpoint reports the failure under a type of its own, so only the text tells.
_SIGNS = re.compile(
    r"^Out of Memory Error|(could not|failed to) (allocate|pin) (block|data)|bad_alloc"
)


class OutOfMemory(BeaconError):
    """DuckDB needed more memory than it may use. That says nothing about any file."""


def raise_if_out_of_memory(error: Exception, task: str) -> None:
    """Raise `OutOfMemory` if that is what the error means. `task` is such as "use the store"."""
    if _SIGNS.search(str(error).partition("\n")[0]):
        raise OutOfMemory(
            f"there is not enough memory to {task}: {reason(error).rstrip('.')}. Nothing is lost. "
            "Ask for less at once, close other programs, or raise `ulimit -v`."
        ) from error

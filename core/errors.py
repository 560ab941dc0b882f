"""The one exception that is meant for people."""


class BeaconError(Exception):
    """A fault that the user can mend. Its message names the thing, the cause and the way out."""


def reason(error: BaseException) -> str:
    """The cause in a few words. A library's own text can carry a whole batch of rows."""
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    first_line = text.strip().partition("\n")[0] or type(error).__name__
    return first_line if len(first_line) <= 300 else f"{first_line[:300]}…"

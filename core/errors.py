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


def is_bug(error: Exception) -> bool:
    """Tell a mistake in Beacon's code from a fault of the system, a library or the data."""
    is_external = isinstance(error, OSError | MemoryError | RecursionError)
    return type(error).__module__ == "builtins" and not is_external


def describe_bug(error: Exception) -> str:
    """Name the exception and its place. Its message is left out, as it can quote a transcript."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "/".join(frame.filename.split("/")[-3:])
    return f"a bug in Beacon raised {type(error).__name__} at {place}:{frame.lineno}"

"""Defines the exception that is shown to users, and describes other exceptions for them."""

OUT_OF_MEMORY = "there is not enough memory. Ask for less at once, or raise `ulimit -v`."


class BeaconError(Exception):
    """An error that the user can fix. Its message names the thing, the cause and what to do."""


def reason(error: BaseException) -> str:
    """Return the cause in a few words. A library's own text can hold a whole batch of rows."""
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    first_line = text.strip().partition("\n")[0] or type(error).__name__
    return first_line if len(first_line) <= 300 else f"{first_line[:300]}…"


def is_bug(error: Exception) -> bool:
    """Return whether the error comes from Beacon's code, not the system, a library or the data."""
    is_external = isinstance(error, OSError | MemoryError | RecursionError)
    return type(error).__module__ == "builtins" and not is_external


def describe_bug(error: Exception) -> str:
    """Name the exception and its place. Its message is left out, as it can quote a transcript."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "/".join(frame.filename.split("/")[-3:])
    return f"a bug in Beacon raised {type(error).__name__} at {place}:{frame.lineno}"

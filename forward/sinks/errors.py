"""The ways in which sending an alert fails. People see the text, so it never quotes settings."""

from datetime import datetime


class Undelivered(Exception):
    """The sink cannot take any alert now."""

    def __init__(self, message: str, retry_at: datetime | None = None) -> None:
        super().__init__(message)
        self.retry_at = retry_at
        """The end of the pause that the sink asked for."""


class Refused(Undelivered):
    """The sink did not take this alert, and may take the next."""


class TimedOut(Refused):
    """The sink did not answer before the deadline."""

    def __init__(self) -> None:
        super().__init__("it did not answer in time")


def cause(error: object) -> str:
    """Describe an error in the system's words, or else by its type.

    An exception's own text may quote a URL or a header, which the system's never does.
    """
    return (isinstance(error, OSError) and error.strerror) or type(error).__name__

"""How sending fails. The text is shown to people, so it never quotes a sink's settings."""


class Undelivered(Exception):
    """The sink cannot take any alert now."""


class Refused(Undelivered):
    """The sink did not take this alert, and may take the next."""


class TimedOut(Refused):
    def __init__(self) -> None:
        super().__init__("it did not answer in time")


def cause(error: object) -> str:
    """An exception's own text may quote a URL or a header; the system's never does."""
    return (isinstance(error, OSError) and error.strerror) or type(error).__name__

"""How much text is kept."""

LONG = 64 * 1024
SHORT = 4 * 1024
_GAP = "\n...[truncated]...\n"


def fits(text: str, limit: int) -> bool:
    return len(text) <= limit // 4 or (len(text) <= limit and len(text.encode()) <= limit)


def cut(text: str, limit: int) -> str:
    """At most `limit` bytes of the head and the tail: a test run's verdict is at its end."""
    if fits(text, limit):
        return text
    half = (limit - len(_GAP)) // 2
    head, tail = text[:half].encode()[:half], text[-half:].encode()[-half:]
    return f"{head.decode(errors='ignore')}{_GAP}{tail.decode(errors='ignore')}"

"""Combines and describes the values of `cost_source`, which says where a cost comes from."""

from collections.abc import Iterable

_IN_WORDS = {
    "config": "at your own prices",
    "list": "at list prices",
    "runtime": "as the runtime recorded",
    "mixed": "from several sources",
}


def common_source(sources: Iterable[str | None]) -> str | None:
    """Return the source of a sum of costs, as `internal.common_source` does in SQL."""
    known = set(filter(None, sources))
    return "mixed" if len(known) > 1 else next(iter(known), None)


def describe_source(source: str | None) -> str:
    return _IN_WORDS.get(source or "", "")


def unpriced_note(tokens: int) -> str:
    """Say that a total lacks the cost of these tokens, and how to add it."""
    return (
        f"The cost leaves out {tokens:,} tokens of models with no known price. "
        "Add them under [prices] in config.toml."
    )

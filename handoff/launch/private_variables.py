"""Keeps the environment variables that Beacon sets for itself away from the agents it starts."""

_names: set[str] = set()


def keep_private(name: str) -> None:
    """Leave this variable out of the environment of every agent that this process starts."""
    _names.add(name)


def private_variables() -> frozenset[str]:
    return frozenset(_names)

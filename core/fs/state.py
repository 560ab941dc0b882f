"""Small versioned files that remember progress. Losing one costs time, never data."""

from pathlib import Path
from typing import TypeVar

import msgspec

from .atomic import remove_abandoned, replace_file

VERSION = 1


class State(msgspec.Struct, kw_only=True):
    version: int = VERSION


S = TypeVar("S", bound=State)


def load_state(path: Path, shape: type[S]) -> S:
    """A file that is missing, damaged or of another version reads as a fresh start."""
    try:
        state = msgspec.json.decode(path.read_bytes(), type=shape)
    except (OSError, ValueError):
        return shape()
    return state if state.version == VERSION else shape()


def save_state(path: Path, state: State) -> None:
    remove_abandoned(path.parent, f".{path.name}.")
    replace_file(path, msgspec.json.encode(state))

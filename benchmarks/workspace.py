"""Defines the paths, options and errors that the runner and every suite share."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / ".bench"
MEGABYTE = 1_000_000


class BenchError(Exception):
    """A measurement could not be made, or would not mean what it says."""


@dataclass(frozen=True)
class Options:
    suites: list[str]
    megabytes: int
    runs: int
    peers: bool
    home: Path | None
    """A home folder with real transcripts, which is only read."""


def exit_with(main: Callable[[], int]) -> None:
    try:
        sys.exit(main())
    except BenchError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def progress(text: str) -> None:
    print(f"... {text}", file=sys.stderr, flush=True)

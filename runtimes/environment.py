"""List the variables that move Beacon's and the agents' folders, and override them for a block."""

import os
from collections.abc import Generator, Mapping
from contextlib import contextmanager

from .registry import ROOT_VARIABLES

PATH_VARIABLES = ("BEACON_HOME", *ROOT_VARIABLES)


@contextmanager
def folders_of(environment: Mapping[str, str]) -> Generator[None]:
    """Within the block, let only `environment` move this process's folders."""
    before = dict(os.environ)
    try:
        for name in PATH_VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(environment)
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)

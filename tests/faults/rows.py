"""The rows of a store, and how two sets of them differ."""

import os
from collections import Counter
from typing import NamedTuple
from unittest import mock

from beacon.store import reading

VIEWS = {
    "events": "* EXCLUDE (revision)",
    "facts": "* EXCLUDE (revision)",
    "sessions": "*",
    "handoffs": "*",
    "lineage": "*",
    "alerts": "*",
}


class Difference(NamedTuple):
    lost: list
    """Missing, or there with another value."""
    doubled: list
    """There too often, or not expected at all."""


def inside(home):
    return mock.patch.dict(os.environ, HOME=str(home.path))


def rows_of(home):
    with inside(home), reading() as database:
        return Counter(
            f"{view} {row}"
            for view, columns in VIEWS.items()
            for (row,) in database.run(f"SELECT r::VARCHAR FROM (SELECT {columns} FROM {view}) r")
        )


def difference(expected, found):
    return Difference(sorted((expected - found).elements()), sorted((found - expected).elements()))

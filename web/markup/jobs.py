"""Defines what the server and the worker send to each other, as one line of JSON each way."""

from typing import Literal

import msgspec


class Job(msgspec.Struct, frozen=True):
    text: str
    kind: Literal["markdown", "code"]
    language: str = ""


class Batch(msgspec.Struct):
    jobs: list[Job]
    seconds: float
    """The CPU time that all of the jobs together may take."""


class Result(msgspec.Struct):
    html: str | None = None
    """This is None if the text must be shown as it is."""
    is_late: bool = False
    """Whether more time might have given a better result."""

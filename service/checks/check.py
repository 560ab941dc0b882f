"""Defines the result of one of doctor's checks."""

from typing import Literal

import msgspec

Outcome = Literal["ok", "warn", "fail"]

SEVERITIES = {"ok": "info", "warn": "medium", "fail": "high"}


class Check(msgspec.Struct):
    """The result of one check. If it found a problem, `action` says how to fix it."""

    name: str
    target: str
    status: Outcome
    message: str
    action: str | None = None
    evidence: str | None = None
    severity: str = ""

    def __post_init__(self) -> None:
        self.severity = SEVERITIES[self.status]

"""Defines a rule as its author writes it, and as the engine runs it."""

from datetime import timedelta
from typing import Annotated, Any, Literal

import msgspec

from ..core.config.table import Table
from ..core.errors import BeaconError
from ..core.model.finding import Severity

SPECS = ("threat-rules/v1", "threat-rules/v1.1")
MAX_STEPS = 8

Text = Annotated[str, msgspec.Meta(min_length=1)]
Status = Literal["experimental", "stable", "deprecated"]
Posture = Literal["detect", "enforce-capable"]
Scope = Literal["session", "lineage"]
ThresholdScope = Literal["session", "lineage", "project", "host"]
Order = Literal["sequence", "any"]


class RuleError(BeaconError):
    """An error in a rule file, with its line."""

    def __init__(self, origin: str, line: int, cause: str) -> None:
        super().__init__(f"{origin}:{line}: {cause}")


class NewerSpec(RuleError):
    """The rule is written for a later version of the spec, and may well be valid."""


class Step(Table, frozen=True):
    """One condition of a correlation."""

    id: Text
    match: Text


class Correlation(Table, frozen=True):
    """Several conditions, which events must satisfy within a window of time."""

    scope: Scope
    window: Text
    steps: Annotated[list[Step], msgspec.Meta(min_length=2, max_length=MAX_STEPS)]
    order: Order = "sequence"
    repeat: bool = False


class Threshold(Table, frozen=True):
    """A number of matching events, or a sum over them, that a group reaches within a window."""

    scope: ThresholdScope
    window: Text
    match: Text
    at_least: Annotated[float, msgspec.Meta(gt=0)]
    sum: Text | None = None


class Emit(Table, frozen=True):
    """What a rule's alert says."""

    reason: Text


class Fixture(Table, frozen=True):
    """One of a rule's own tests: some events, and whether the rule should match them."""

    name: Text
    verdict: Literal["match", "no_match"]
    events: Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1)]


class Rule(Table, frozen=True):
    """The content of a rule file."""

    id: Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9][a-z0-9-]*\Z", max_length=128)]
    version: Annotated[int, msgspec.Meta(ge=1)]
    title: Text
    severity: Severity
    status: Status
    posture: Posture
    emit: Emit
    spec: str = SPECS[0]
    description: str = ""
    taxonomy: dict[str, str] = {}
    match: Text | None = None
    correlation: Correlation | None = None
    threshold: Threshold | None = None
    tests: list[Fixture] = []

    def expressions(self) -> list[tuple[list[str], str]]:
        """Return each CEL expression, after the keys that lead to it in the file."""
        if self.correlation:
            return [
                (["correlation", "steps", str(number), "match"], step.match)
                for number, step in enumerate(self.correlation.steps)
            ]
        if self.threshold:
            given = {"match": self.threshold.match, "sum": self.threshold.sum}
            return [(["threshold", key], source) for key, source in given.items() if source]
        return [(["match"], self.match or "")]


class Compiled(msgspec.Struct, omit_defaults=True):
    """All that a round needs of a rule. It is cached, so a round loads no YAML and no CEL."""

    id: str
    title: str
    severity: Severity
    status: Status
    posture: Posture
    reason: str
    steps: list[str]
    """The SQL conditions over `events`. With more than one, the rule is a correlation."""
    window_seconds: float = 0
    scope: ThresholdScope = "session"
    order: Order = "sequence"
    repeat: bool = False
    at_least: float = 0
    """If this is not 0, the rule is a threshold, and has one condition."""
    amount: str = ""
    """The SQL for what an event adds to a threshold's total. Without it, events are counted."""
    actions: list[str] = []
    """The only actions of the events that can satisfy a step. If it is empty, any action can."""

    @property
    def is_correlation(self) -> bool:
        return len(self.steps) > 1

    @property
    def window(self) -> timedelta:
        return timedelta(seconds=self.window_seconds)

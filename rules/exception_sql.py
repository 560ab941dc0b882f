"""Defines a compiled exception, and narrows a rule's SQL by its exceptions."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec

from ..core.model.event import COMMAND, INVOKED
from ..core.model.times import to_store_time
from .model import Compiled

# A tool call's start and its result have the same key, as they are one fact to the engine.
_CALL = "concat_ws(' ', harness, session_id, call_id, file_path)"
_IS_IN_A_CALL = "call_id <> '' AND category IN ('tool', 'command', 'file', 'mcp')"
_DECIDING_HALVES = f"events WHERE {_IS_IN_A_CALL} AND is_fact AND withdrawn IS NULL"
_STARTS_AS_RESULTS = f"""(
    SELECT * REPLACE ('{COMMAND}' AS action, 'command' AS category) FROM events
    WHERE action = '{INVOKED}' AND command IS NOT NULL
) AS events"""


class Condition(msgspec.Struct):
    """An exception's compiled condition, with what it can tell about a tool call's two events."""

    sql: str
    tells_halves_apart: bool = False
    """True if it names a field that can differ between a call's start and its result."""
    names_the_start: bool = False
    """True if it names the start's action, or a field that only the start has."""
    names_the_action: bool = False
    is_constant: bool = False


class RuleException(msgspec.Struct):
    """A condition under which a rule ignores an event."""

    id: str
    rule: str
    condition: str
    why: str
    until: datetime | None
    line: int
    compiled: Condition | None = None
    problem: str | None = None
    """Why the exception is not applied, with its file and line."""


def narrowed(rule: Compiled, exceptions: Iterable[RuleException]) -> Compiled:
    """Return the rule with steps that no excepted event satisfies."""
    if not (excepted := excepted_sql(exceptions)):
        return rule
    steps = [f"(CASE WHEN {step} THEN NOT {excepted} ELSE false END)" for step in rule.steps]
    return msgspec.structs.replace(rule, steps=steps)


def excepted_sql(exceptions: Iterable[RuleException]) -> str | None:
    """Return a condition on `events` for the excepted ones, or None if no exception is usable.

    An exception that holds for a call's result covers its start too. The reverse is true only of
    one that names the start: the start has no output or exit code, so a condition such as
    `exit_code == 0` holds for every start, and would hide the commands that failed.
    """
    tests: list[str] = []
    on_other_half: list[str] = []
    on_start_as_result: list[str] = []
    for each in exceptions:
        if each.problem or not (condition := each.compiled):
            continue
        sql = condition.sql
        if each.until:
            # An event with no time has that of 1970, and would otherwise be excepted for ever.
            in_time = f"timestamp > 'epoch' AND timestamp <= '{to_store_time(each.until)}'"
            sql = f"({in_time} AND {sql})"
        tests.append(sql)
        if condition.names_the_start:
            on_other_half.append(sql)
        elif condition.tells_halves_apart:
            on_other_half.append(f"(action <> '{INVOKED}' AND {sql})")
            # A sync can see a command's start before its result exists.
            on_start_as_result += [sql] if condition.names_the_action else []
    if on_other_half:
        calls = f"SELECT {_CALL} FROM {_DECIDING_HALVES} AND {_any_of(on_other_half)}"
        tests.append(f"({_IS_IN_A_CALL} AND {_CALL} IN ({calls}))")
    if on_start_as_result:
        starts = f"SELECT event_id FROM {_STARTS_AS_RESULTS} WHERE {_any_of(on_start_as_result)}"
        tests.append(f"event_id IN ({starts})")
    return _any_of(tests) if tests else None


def _any_of(conditions: Sequence[str]) -> str:
    """Return SQL that is never NULL. A condition that gives NULL, a CEL error, counts as false."""
    return f"(CASE {' '.join(f'WHEN {sql} THEN true' for sql in conditions)} ELSE false END)"

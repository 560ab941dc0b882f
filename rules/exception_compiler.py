"""Compiles the exceptions in a file's text."""

from collections.abc import Iterator
from functools import cache

import duckdb

from ..core.errors import BeaconError, reason
from ..core.model.event import INVOKED
from ..store.connection import empty_store
from .exception_file import sections
from .exception_sql import Condition, RuleException
from .expression import condition_sql, field_path
from .syntax import ExpressionError, Node, parse

_SAME_IN_BOTH_HALVES = (
    *("command.command", "tool.command", "file.path", "tool.path", "harness.name", "repository"),
    *("session.", "endpoint.", "user.", "handoff.", "gen_ai.usage."),
)
"""An exception that names only these needs no search of the store for a call's other event."""

_scratch_store = cache(empty_store)


def compile_exceptions(origin: str, text: str) -> tuple[list[RuleException], list[str]]:
    """Return the exceptions, and an error for each part of the text that is not one."""
    exceptions: list[RuleException] = []
    mistakes: list[str] = []
    for section in sections(origin, text):
        try:
            entry = section.entry()
        except BeaconError as error:
            mistakes.append(str(error))
            continue
        if entry:
            exception = RuleException(entry.id, *entry, section.line_of("rule"))
            try:
                exception.compiled = compile_condition(entry.condition)
            except BeaconError as error:
                exception.problem = str(section.error("condition", str(error)))
            exceptions.append(exception)
    return exceptions, mistakes


def compile_condition(source: str) -> Condition:
    try:
        sql = condition_sql(source)
        # All rules run in one statement, so a condition that DuckDB refuses would stop them all.
        _scratch_store().run(f"EXPLAIN SELECT {sql} FROM events")
    except ExpressionError as error:
        raise BeaconError(str(error) if str(error).endswith((".", "?")) else f"{error}.") from None
    except duckdb.Error as error:
        raise BeaconError(f"DuckDB cannot run this condition: {reason(error)}") from None
    leaves = list(_leaves(parse(source)))
    fields = {path for leaf in leaves if (path := field_path(leaf))}
    names_the_action = bool(fields & {"event.action", "event.category"})
    return Condition(
        sql,
        tells_halves_apart=not all(name.startswith(_SAME_IN_BOTH_HALVES) for name in fields),
        names_the_start="gen_ai.tool.call.arguments_text" in fields
        or (names_the_action and any(leaf.value == INVOKED for leaf in leaves)),
        names_the_action=names_the_action,
        is_constant=not fields,
    )


def _leaves(node: Node) -> Iterator[Node]:
    """Yield the expression's fields, literals and variables."""
    if field_path(node) or not node.operands:
        yield node
    else:
        for operand in node.operands:
            yield from _leaves(operand)

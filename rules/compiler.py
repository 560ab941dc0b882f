"""Compiles a rule's document to the form that the engine runs."""

from functools import cache

import duckdb

from ..core.errors import BeaconError, reason
from ..core.model.times import parse_duration
from ..store import Database
from ..store.connection import empty_store
from .document import Document
from .expression import condition_sql
from .model import Compiled
from .syntax import ExpressionError


def compile_rule(document: Document) -> Compiled:
    rule = document.rule
    compiled = Compiled(
        rule.id, rule.title, rule.severity, rule.status, rule.posture, rule.emit.reason.strip(), []
    )
    if not (correlation := rule.correlation):
        compiled.steps = [_condition(document, ["match"], rule.match or "")]
        return compiled
    for number, step in enumerate(correlation.steps):
        path = ["correlation", "steps", str(number)]
        if any(step.id == earlier.id for earlier in correlation.steps[:number]):
            raise document.error(path, f'two steps have the id "{step.id}". Rename one.')
        compiled.steps.append(_condition(document, [*path, "match"], step.match))
    try:
        compiled.window_seconds = parse_duration(correlation.window).total_seconds()
    except BeaconError as error:
        raise document.error(["correlation", "window"], str(error)) from None
    compiled.scope, compiled.order = correlation.scope, correlation.order
    return compiled


def _condition(document: Document, path: list[str], source: str) -> str:
    """Return the SQL of one condition, or raise an error that names its line in the file."""
    try:
        sql = condition_sql(source)
        # All rules run in one statement, so one that DuckDB refuses must be caught here, alone.
        _scratch_store().run(f"EXPLAIN SELECT {sql} FROM events")
    except ExpressionError as error:
        cause = str(error) if str(error).endswith((".", "?")) else f"{error}."
        raise document.error(path, cause, source[: error.offset]) from None
    except duckdb.Error as error:
        raise document.error(path, f"DuckDB cannot run this condition: {reason(error)}") from None
    return sql


@cache
def _scratch_store() -> Database:
    return empty_store()

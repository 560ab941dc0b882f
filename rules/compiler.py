"""Compiles a rule's document to the form that the engine runs."""

from collections.abc import Callable
from datetime import timedelta
from functools import cache

import duckdb

from ..core.errors import BeaconError, reason
from ..core.model.times import parse_duration
from ..store import Database
from ..store.connection import empty_store
from .document import Document
from .expression import any_of, condition_sql, number_sql, possible_actions
from .model import Compiled, Correlation, Threshold
from .syntax import ExpressionError, parse

_LONGEST_WINDOW = timedelta(days=36_500)
_HIGHEST_THRESHOLD = 10**18


def compile_rule(document: Document) -> Compiled:
    rule = document.rule
    compiled = Compiled(
        rule.id, rule.title, rule.severity, rule.status, rule.posture, rule.emit.reason.strip(), []
    )
    if threshold := rule.threshold:
        _compile_threshold(document, threshold, compiled)
    elif correlation := rule.correlation:
        _compile_correlation(document, correlation, compiled)
    else:
        compiled.steps = [_sql(document, ["match"], rule.match or "")]
    conditions = [source for path, source in rule.expressions() if path[-1] == "match"]
    compiled.actions = sorted(any_of([possible_actions(parse(each)) for each in conditions]))
    return compiled


def _compile_correlation(document: Document, correlation: Correlation, compiled: Compiled) -> None:
    for number, step in enumerate(correlation.steps):
        path = ["correlation", "steps", str(number)]
        if any(step.id == earlier.id for earlier in correlation.steps[:number]):
            raise document.error(path, f'two steps have the id "{step.id}". Rename one.')
        compiled.steps.append(_sql(document, [*path, "match"], step.match))
    compiled.window_seconds = _window_seconds(document, "correlation", correlation.window)
    compiled.scope, compiled.order = correlation.scope, correlation.order
    compiled.repeat = correlation.repeat


def _compile_threshold(document: Document, threshold: Threshold, compiled: Compiled) -> None:
    compiled.steps = [_sql(document, ["threshold", "match"], threshold.match)]
    if threshold.sum:
        compiled.amount = _sql(document, ["threshold", "sum"], threshold.sum, number_sql)
    compiled.window_seconds = _window_seconds(document, "threshold", threshold.window)
    if not 0 < compiled.window_seconds <= _LONGEST_WINDOW.total_seconds():
        cause = "a threshold's window must be longer than 0 and at most 100y. Change it."
        raise document.error(["threshold", "window"], cause)
    if threshold.at_least > _HIGHEST_THRESHOLD:
        cause = f'"at_least" can be at most {_HIGHEST_THRESHOLD:,}. Lower it.'
        raise document.error(["threshold", "at_least"], cause)
    compiled.scope, compiled.at_least = threshold.scope, threshold.at_least


def _window_seconds(document: Document, parent: str, window: str) -> float:
    try:
        return parse_duration(window).total_seconds()
    except BeaconError as error:
        raise document.error([parent, "window"], str(error)) from None


def _sql(
    document: Document, path: list[str], source: str, to_sql: Callable[[str], str] = condition_sql
) -> str:
    """Return the SQL of one expression, or raise an error that names its line in the file."""
    try:
        sql = to_sql(source)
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

"""Type-checks one CEL condition, and turns it into SQL over a row of `events`.

The types are checked here and not by the CEL library, whose checker takes `has()` on a dotted name
for a string and refuses `cost > 1`.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import re2  # pyright: ignore[reportMissingTypeStubs]

from ..core.config.validation import suggestion
from ..core.model.agent_beacon_schema import FIELD_TYPES, SKILL
from . import operators
from .fields import fields, with_cost_read_once
from .operators import Value
from .syntax import ExpressionError, Node, parse

MAX_SQL_LENGTH = 400_000
MAX_ITERATIONS = 10_000
"""The most iterations that nested `exists` and `all` may take for one event."""
_SHORT_LIST = 8
_ANY_JSON = [name for name, kind in FIELD_TYPES.items() if kind == "json"]
_RE2: Any = re2
_WHAT_IS_SUPPORTED = (
    "comparisons, arithmetic, && || ! ?:, in, lists, indexing, size, has, matches, contains, "
    "startsWith, endsWith, exists and all"
)

Variables = Mapping[str, Value]


def condition_sql(source: str) -> str:
    """Return the SQL for a CEL condition, or raise `ExpressionError`."""
    value = _compiled(source)
    if value.type != "bool":
        raise ExpressionError(f"the condition gives a {value.type}, and must be true or false", 0)
    return value.sql


def number_sql(source: str) -> str:
    """Return the SQL for a CEL expression that gives a number, or raise `ExpressionError`."""
    value = _compiled(source)
    if value.type not in ("int", "double"):
        cause = f'this gives a {value.type}, and "sum" needs a number. Leave it out to count events'
        raise ExpressionError(cause, 0)
    return value.sql


def possible_actions(node: Node) -> set[str]:
    """Return the only actions for which a condition can be true, or none if it does not say."""
    match node:
        case Node("call", "_&&_", operands):
            return possible_actions(operands[0]) or possible_actions(operands[-1])
        case Node("call", "_||_", operands):
            return any_of([possible_actions(operand) for operand in operands])
        case Node("call", "_?_:_", (test, then, otherwise)):
            if_true = possible_actions(test) or possible_actions(then)
            return any_of([if_true, possible_actions(otherwise)])
        case Node("call", "_==_" | "@in", (Node("select") as field, given)):
            values = given.operands if given.kind == "list" else (given,)
            if field_path(field) == "event.action" and all(v.kind == "literal" for v in values):
                return {value.value for value in values}
            return set()
        case _:
            return set()


def any_of(alternatives: list[set[str]]) -> set[str]:
    """Return the possible actions of several conditions, of which one must be true."""
    return set[str]().union(*alternatives) if all(alternatives) else set()


def _compiled(source: str) -> Value:
    try:
        tree = parse(source)
        if _iterations(tree) > MAX_ITERATIONS:
            cause = (
                f"exists() and all() would run over {MAX_ITERATIONS:,} times an event. Nest fewer"
            )
            raise ExpressionError(cause, 0)
        value = _value(tree, {})
        return value._replace(sql=with_cost_read_once(value.sql))
    except RecursionError:
        raise ExpressionError("the condition is nested too deeply. Split it up", 0) from None


def field_path(node: Node) -> str | None:
    """Return `a.b` for `e.a.b`, an empty string for `e`, and None for anything else."""
    if node.kind in ("select", "has") and node.operands[0].kind != "has":
        above = field_path(node.operands[0])
        return None if above is None else f"{above}.{node.value}".removeprefix(".")
    return "" if (node.kind, node.value) == ("name", "e") else None


def _iterations(node: Node) -> int:
    """Estimate how many iterations the expression's `exists` and `all` take for one event."""
    if node.kind in ("exists", "all"):
        members, test = node.operands
        return max(
            _iterations(members), max(_literal_members(members), _SHORT_LIST) * _iterations(test)
        )
    return max(map(_iterations, node.operands), default=1)


def _literal_members(node: Node) -> int:
    """Count the members of the list literals in an expression."""
    return sum(map(_literal_members, node.operands)) + (
        len(node.operands) if node.kind == "list" else 0
    )


def _value(node: Node, variables: Variables) -> Value:
    """Compile one node, with the variables of the `exists` and `all` around it."""
    path = None if "e" in variables else field_path(node)
    if path is not None:
        return _field(path, node)
    match node.kind:
        case "literal":
            return operators.literal(node.value)
        case "name" if node.value in variables:
            return variables[node.value]
        case "name":
            raise ExpressionError(
                f'unknown name "{node.value}". Fields start with "e."', node.offset
            )
        case "exists" | "all":
            return _quantified(node, variables)
        case "call" | "method" | "list" | "select" | "has":
            return _combined(node, variables)
        case _:
            raise _unsupported(node.value, node)


def _combined(node: Node, variables: Variables) -> Value:
    """Compile a call, a list or a member access from its compiled operands."""
    name = node.value
    if node.kind in ("call", "method") and name not in operators.SUPPORTED:
        raise _unsupported(f"{name}()", node)
    is_logical = name in ("_&&_", "_||_")
    operands = [
        _value(each, variables)
        for each in (_chained_operands(node) if is_logical else node.operands)
    ]
    if node.kind == "list":
        name, value = "a list", operators.list_of(operands)
    elif node.kind in ("select", "has"):
        name, value = f".{name}", _member(node, operands[0])
    elif is_logical:
        value = operators.logical(name, operands)
    else:
        value = operators.apply(name, operands)
    if not value:
        types = " and ".join(operand.type for operand in operands) or "nothing"
        raise ExpressionError(f'"{name.strip("_@")}" cannot take {types}', node.offset)
    if name == "matches":
        _check_pattern(operands[1].constant, node.operands[1])
    if len(value.sql) > MAX_SQL_LENGTH:
        raise ExpressionError("the condition is too large. Split it into several rules", 0)
    return value


def _chained_operands(node: Node) -> Iterator[Node]:
    """Yield the operands of `a && b && c`, however the parser grouped them."""
    for operand in node.operands:
        yield from _chained_operands(operand) if operand[:2] == node[:2] else [operand]


def _field(path: str, node: Node) -> Value:
    """Compile a field of the event, or a `has()` test of one."""
    field = fields().get(path)
    if field:
        return (
            Value("bool", field.presence) if node.kind == "has" else Value(field.type, field.value)
        )
    below = [name for name in fields() if name.startswith(f"{path}.") or not path]
    if below and node.kind == "has":
        return Value("bool", f"({' OR '.join(fields()[name].presence for name in below)})")
    if below:
        cause = f"{f'e.{path}'.rstrip('.')} is a group of fields. Name one, such as e.{below[0]}"
    elif whole := next((name for name in _ANY_JSON if f"{path}.".startswith(f"{name}.")), None):
        cause = f"e.{whole} can hold any JSON, so rules cannot read it. See `beacon rules fields`"
    else:
        nearest = suggestion(f"e.{path}", (f"e.{name}" for name in fields()), max_listed=0)
        cause = f'unknown field "e.{path}". {nearest or "`beacon rules fields` lists them"}'
    raise ExpressionError(cause, node.offset)


def _member(node: Node, owner: Value) -> Value | None:
    """Compile a member of a skill, which is the only type that has members."""
    if owner.type != "skill" or node.value not in SKILL:
        return None
    text = f"({owner.sql}).{node.value}"
    if node.kind == "has":
        return Value("bool", f"({text} <> '')", owner.may_fail)
    return Value("string", f"({text})", owner.may_fail)


def _quantified(node: Node, variables: Variables) -> Value:
    """Compile an `exists` or an `all`."""
    members = _value(node.operands[0], variables)
    if members.type == operators.EMPTY_LIST:
        return operators.quantified(node.kind, members, "unused", operators.literal(True))
    if not members.type.startswith("list<"):
        raise ExpressionError(f"{node.kind}() needs a list, not a {members.type}", node.offset)
    # The author's name for the variable never reaches SQL, where it could hide a column.
    variable = Value(operators.element_type(members.type), f"member_{node.offset}")
    test = _value(node.operands[1], {**variables, node.value: variable})
    if test.type != "bool":
        raise ExpressionError(f"{node.kind}() needs a condition, not a {test.type}", node.offset)
    return operators.quantified(node.kind, members, variable.sql, test)


def _check_pattern(pattern: object, node: Node) -> None:
    if not isinstance(pattern, str):
        raise _unsupported("matches() with a pattern that is not a literal", node)
    options = _RE2.Options()
    options.log_errors = False
    try:
        _RE2.compile(pattern, options)
    except _RE2.error as error:
        cause = error.args[0].decode(errors="replace")[:200]
        raise ExpressionError(f"invalid RE2 regular expression: {cause}", node.offset) from None


def _unsupported(what: str, node: Node) -> ExpressionError:
    return ExpressionError(
        f"{what} is not supported. Rules can use {_WHAT_IS_SUPPORTED}", node.offset
    )

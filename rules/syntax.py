"""Parses CEL text with cel-expr-python, and converts the result to a tree of `Node`."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from cel_expr_python import cel  # pyright: ignore[reportMissingTypeStubs]
from google.protobuf import any_pb2

from .cel_tree_pb2 import Constant, Expr, ParsedExpr

_ERROR_POSITION = re.compile(r"<input>:(-?\d+):(-?\d+): (.*)")
_UNSUPPORTED_LITERALS = {
    "null_value": "null",
    "uint64_value": "an unsigned literal",
    "bytes_value": "a bytes literal",
}


class Node(NamedTuple):
    """One operation or value in a CEL expression."""

    kind: str
    """One of literal, name, select, has, call, method, list, exists, all or unsupported."""
    value: Any
    """The literal, or the name of the variable, field, function or unsupported thing."""
    operands: tuple["Node", ...]
    offset: int


class ExpressionError(Exception):
    """An error in a CEL expression, with its offset in the expression's text."""

    def __init__(self, cause: str, offset: int) -> None:
        super().__init__(cause)
        self.offset = offset


def parse(source: str) -> Node:
    try:
        packed = _environment().compile(source, disable_check=True).serialize()
    except (RuntimeError, ValueError, TypeError) as error:
        position = _ERROR_POSITION.search(str(error))
        line, column, cause = position.groups() if position else (1, 1, str(error))
        above = source.split("\n")[: max(int(line) - 1, 0)]
        offset = sum(len(text) + 1 for text in above) + max(int(column) - 1, 0)
        raise ExpressionError(f"not valid CEL: {cause[:200]}", offset) from None
    parsed = ParsedExpr.FromString(any_pb2.Any.FromString(packed).value)
    return _node(parsed.expr, parsed.source_info.positions)


@cache
def _environment() -> cel.Env:
    return cel.NewEnv()


def _node(expression: Expr, offsets: Mapping[int, int]) -> Node:
    def node(kind: str, value: object, *operands: bytes) -> Node:
        children = tuple(_node(Expr.FromString(operand), offsets) for operand in operands)
        return Node(kind, value, children, offsets.get(expression.id, 0))

    match expression.WhichOneof("expr_kind"):
        case "const_expr":
            return node(*_literal(expression.const_expr))
        case "ident_expr":
            return node("name", expression.ident_expr.name)
        case "select_expr":
            select = expression.select_expr
            return node("has" if select.test_only else "select", select.field, select.operand)
        case "call_expr":
            call = expression.call_expr
            if call.HasField("target"):
                return node("method", call.function, call.target, *call.args)
            return node("call", call.function, *call.args)
        case "list_expr":
            return node("list", None, *expression.list_expr.elements)
        case "comprehension_expr":
            # The parser has expanded the macro into a loop, whose step tells which macro it was.
            loop = expression.comprehension_expr
            step = Expr.FromString(loop.loop_step).call_expr
            if kind := {"_||_": "exists", "_&&_": "all"}.get(step.function):
                return node(kind, loop.iter_var, loop.iter_range, step.args[1])
            builds_a_list = Expr.FromString(loop.accu_init).HasField("list_expr")
            return node("unsupported", "map() or filter()" if builds_a_list else "exists_one()")
        case _:
            return node("unsupported", "a map or message literal")


def _literal(constant: Constant) -> tuple[str, object]:
    """Return the kind and the value of a constant's node."""
    field = constant.WhichOneof("constant_kind") or ""
    if field in ("bool_value", "int64_value", "double_value", "string_value"):
        return "literal", getattr(constant, field)
    return "unsupported", _UNSUPPORTED_LITERALS.get(field, "this literal")

"""CEL text to a tree. cel-expr-python parses it, and hands its tree over only as protobuf bytes."""

import re
import struct
from functools import cache
from typing import Any, NamedTuple, cast

from cel_expr_python import cel  # pyright: ignore[reportMissingTypeStubs]
from google.protobuf import any_pb2, empty_pb2
from google.protobuf.unknown_fields import UnknownFieldSet

_PLACE = re.compile(r"<input>:(-?\d+):(-?\d+): (.*)")
_LITERALS = {2: "bool", 3: "int", 5: "double", 6: "string"}
_OTHER_LITERALS = {1: "null", 4: "an unsigned literal", 7: "a bytes literal"}


class Node(NamedTuple):
    kind: str
    """literal, name, select, has, call, method, list, exists, all or unsupported."""
    value: Any
    """The literal, or the name of the variable, field, function or unsupported thing."""
    operands: tuple["Node", ...]
    offset: int


class ExpressionError(Exception):
    def __init__(self, cause: str, offset: int) -> None:
        super().__init__(cause)
        self.offset = offset


def parse(source: str) -> Node:
    try:
        packed = _environment().compile(source, disable_check=True).serialize()
    except (RuntimeError, ValueError, TypeError) as error:
        place = _PLACE.search(str(error))
        line, column, cause = place.groups() if place else (1, 1, str(error))
        above = source.split("\n")[: max(int(line) - 1, 0)]
        offset = sum(len(text) + 1 for text in above) + max(int(column) - 1, 0)
        raise ExpressionError(f"not valid CEL: {cause[:200]}", offset) from None
    parsed = _Message(any_pb2.Any.FromString(packed).value)
    places = parsed.message(3).messages(4)
    return _node(parsed.message(2), {place.one(1): place.one(2) or 0 for place in places})


@cache
def _environment() -> cel.Env:
    return cel.NewEnv()


class _Message:
    """A message by field number. The numbers are those of cel-spec's `syntax.proto`."""

    def __init__(self, data: bytes) -> None:
        self.fields: dict[int, list[Any]] = {}
        for field in cast(Any, UnknownFieldSet(empty_pb2.Empty.FromString(data))):
            self.fields.setdefault(field.field_number, []).append(field.data)

    def one(self, number: int) -> Any:
        return self.fields.get(number, [None])[-1]

    def text(self, number: int) -> str:
        return (self.one(number) or b"").decode()

    def message(self, number: int) -> "_Message":
        return _Message(self.one(number) or b"")

    def messages(self, number: int) -> list["_Message"]:
        return [_Message(data) for data in self.fields.get(number, [])]


def _node(expression: _Message, offsets: dict[int, int]) -> Node:
    number = next(number for number in expression.fields if number != 2)
    body = expression.message(number)

    def made(kind: str, value: object, *operands: _Message) -> Node:
        below = tuple(_node(operand, offsets) for operand in operands)
        return Node(kind, value, below, offsets.get(expression.one(2), 0))

    match number:
        case 3:
            return made(*_literal(body))
        case 4:
            return made("name", body.text(1))
        case 5:
            return made("has" if body.one(3) else "select", body.text(2), body.message(1))
        case 6:
            kind = "method" if body.messages(1) else "call"
            return made(kind, body.text(2), *body.messages(1), *body.messages(3))
        case 7:
            return made("list", None, *body.messages(1))
        case 9:
            # The parser has expanded the macro into a loop, whose step tells which it was.
            step = body.message(6).message(6)
            if kind := {"_||_": "exists", "_&&_": "all"}.get(step.text(2)):
                return made(kind, body.text(1), body.message(2), step.messages(3)[1])
            builds_a_list = 7 in body.message(4).fields
            return made("unsupported", "map() or filter()" if builds_a_list else "exists_one()")
        case _:
            return made("unsupported", "a map or message literal")


def _literal(constant: _Message) -> tuple[str, object]:
    ((number, (raw,)),) = constant.fields.items()
    match _LITERALS.get(number):
        case "bool":
            return "literal", bool(raw)
        case "int":
            return "literal", raw - 2**64 if raw >= 2**63 else raw
        case "double":
            return "literal", struct.unpack("<d", struct.pack("<Q", raw))[0]
        case "string":
            return "literal", raw.decode()
        case _:
            return "unsupported", _OTHER_LITERALS.get(number, "this literal")

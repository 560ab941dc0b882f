"""Translates CEL's operators and functions to SQL, and checks their types.

Where CEL gives an error (an overflow, a division by zero, an index out of range) the SQL gives
NULL. The two spread alike: `false && error` is false, `true || error` is true, and a rule whose
whole condition is an error does not match.

`CASE x WHEN` and `nullif` are not used: DuckDB copies their operand, so that nested ones would grow
exponentially, unseen by the limit on the SQL's length.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..store.database import quoted

EMPTY_LIST = "list<>"
_NUMBERS = ("int", "double")
_COMPARISONS = {"_==_": "=", "_!=_": "<>", "_<_": "<", "_<=_": "<=", "_>_": ">", "_>=_": ">="}
_ARITHMETIC = {"_+_": "+", "_-_": "-", "_*_": "*", "_/_": "/", "_%_": "%"}
_TEXT_TESTS = {"contains": "contains", "startsWith": "starts_with", "endsWith": "ends_with"}


class Value(NamedTuple):
    """A compiled expression. `may_fail` says that its SQL can give NULL, for a CEL error."""

    type: str
    sql: str
    may_fail: bool = False
    constant: object = None


def literal(constant: object) -> Value:
    match constant:
        case bool():
            return Value("bool", str(constant).lower(), constant=constant)
        case int():
            return Value("int", f"('{constant}'::BIGINT)", constant=constant)
        case float():
            return Value("double", f"('{constant!r}'::DOUBLE)", constant=constant)
        case _:
            # DuckDB's parser stops at a zero byte, even inside quotes.
            text = " || chr(0) || ".join(map(quoted, str(constant).split("\0")))
            return Value("string", f"({text})", constant=constant)


def common_type(left: str, right: str) -> str | None:
    """Return the type that both have, or None. An empty list fits any type of list."""
    if left == right:
        return left
    if left.startswith("list<") and right.startswith("list<"):
        inner = (element_type(left), element_type(right))
        both = common_type(*inner) if all(inner) else inner[0] or inner[1]
        return both and f"list<{both}>"
    return None


def element_type(list_type: str) -> str:
    return list_type.removeprefix("list<").removesuffix(">")


def list_of(members: Sequence[Value]) -> Value | None:
    """Compile a list literal, or return None if its members' types differ."""
    kind: str | None = EMPTY_LIST
    for member in members:
        kind = kind and common_type(kind, f"list<{member.type}>")
    sql = _unless_failed(f"[{', '.join(member.sql for member in members)}]", *members)
    return Value(kind, sql, any(member.may_fail for member in members)) if kind else None


def logical(name: str, operands: Sequence[Value]) -> Value | None:
    """Compile a chain of `&&` or of `||`, or return None if an operand is not a bool."""
    if any(operand.type != "bool" for operand in operands):
        return None
    *first, last = operands
    if any(operand.may_fail for operand in first):
        separator = " AND " if name == "_&&_" else " OR "
        return Value("bool", f"({separator.join(operand.sql for operand in operands)})", True)
    # DuckDB works out every operand of AND for every row, but no more of a CASE than it must.
    branch = "WHEN NOT {} THEN false" if name == "_&&_" else "WHEN {} THEN true"
    branches = " ".join(branch.format(operand.sql) for operand in first)
    return Value("bool", f"(CASE {branches} ELSE {last.sql} END)", last.may_fail)


def quantified(macro: str, members: Value, variable: str, test: Value) -> Value:
    """Compile `exists` or `all`. A member that decides the result outweighs another's error."""
    rank = f"coalesce(2 * ({test.sql} = {macro == 'exists'})::INTEGER, 1)"
    ranks = f"list_transform({members.sql}, lambda {variable}: {rank})"
    outcomes = "[false, NULL, true]" if macro == "exists" else "[true, NULL, false]"
    sql = f"list_extract({outcomes}, 1 + list_max([0] || {ranks}))"
    return Value("bool", sql, members.may_fail or test.may_fail)


def apply(name: str, operands: Sequence[Value]) -> Value | None:
    """Compile an operator or a function, or return None if the operands' types do not suit it."""
    function = _FUNCTIONS.get((name, len(operands)))
    result = function(name, *operands) if function else None
    inherited = any(operand.may_fail for operand in operands)
    return result and result._replace(may_fail=result.may_fail or inherited)


def _compare(name: str, left: Value, right: Value) -> Value | None:
    are_numbers = left.type in _NUMBERS and right.type in _NUMBERS
    kind = common_type(left.type, right.type)
    if not (are_numbers or kind in ("string", "bool") or (kind and name in ("_==_", "_!=_"))):
        return None
    sql = f"({left.sql} {_COMPARISONS[name]} {right.sql})"
    # DuckDB ranks NaN above every number; in CEL it is neither above, below nor equal.
    if nan_tests := list(filter(None, map(_nan_test_sql, (left, right)))):
        sql = _unless_failed(
            f"CASE WHEN {' OR '.join(nan_tests)} THEN {name == '_!=_'} ELSE {sql} END", left, right
        )
    return Value("bool", sql)


def _nan_test_sql(value: Value) -> str | None:
    """Return SQL that tests whether the value is or contains NaN, or None if it cannot."""
    if "double" not in value.type or value.constant is not None:
        return None
    numbers = f"[{value.sql}]"
    for _ in range(value.type.count("<")):
        numbers = f"flatten({numbers})"
    return f"list_contains({numbers}, 'nan'::DOUBLE)"


def _unless_failed(sql: str, *operands: Value) -> str:
    """Wrap `sql` so that it gives NULL if an operand does, where it would not by itself."""
    checks = [f"{operand.sql} IS NOT NULL" for operand in operands if operand.may_fail]
    return f"(CASE WHEN {' AND '.join(checks)} THEN {sql} END)" if checks else f"({sql})"


def _arithmetic(name: str, left: Value, right: Value) -> Value | None:
    kind, sign = common_type(left.type, right.type), _ARITHMETIC[name]
    if kind == "int":
        sql = f"TRY_CAST({left.sql}::HUGEINT {sign.replace('/', '//')} {right.sql} AS BIGINT)"
        if sign in "/%" and right.constant in (None, 0, -1):
            overflows = f"{right.sql} = -1 AND {left.sql} = {literal(-(2**63)).sql}"
            sql = f"(CASE WHEN {right.sql} = 0 OR {overflows} THEN NULL ELSE {sql} END)"
        return Value("int", sql, True)
    if kind == "double" and sign != "%":
        return Value("double", f"({left.sql} {sign} {right.sql})")
    if sign == "+" and isinstance(left.constant, str) and isinstance(right.constant, str):
        return literal(left.constant + right.constant)
    if sign == "+" and kind and kind.startswith(("string", "list")):
        return Value(kind, f"({left.sql} || {right.sql})")
    return None


def _negate(_: str, operand: Value) -> Value | None:
    if operand.type == "double":
        return Value("double", f"(-{operand.sql})")
    return _arithmetic("_-_", literal(0), operand)


def _not(_: str, operand: Value) -> Value | None:
    return Value("bool", f"(NOT {operand.sql})") if operand.type == "bool" else None


def _conditional(_: str, test: Value, then: Value, otherwise: Value) -> Value | None:
    kind = test.type == "bool" and common_type(then.type, otherwise.type)
    sql = _unless_failed(f"CASE WHEN {test.sql} THEN {then.sql} ELSE {otherwise.sql} END", test)
    return Value(kind, sql) if kind else None


def _in_list(_: str, member: Value, members: Value) -> Value | None:
    if not common_type(f"list<{member.type}>", members.type):
        return None
    sql = f"list_contains({members.sql}, {member.sql})"
    if nan_test := _nan_test_sql(member):
        return Value("bool", _unless_failed(f"{sql} AND NOT {nan_test}", member, members))
    return Value("bool", _unless_failed(sql, member))


def _index(_: str, members: Value, index: Value) -> Value | None:
    if members.type == EMPTY_LIST or not members.type.startswith("list<") or index.type != "int":
        return None
    # DuckDB counts from 1, and from the end for a negative index.
    place = f"CASE WHEN {index.sql} BETWEEN 0 AND 1000000000 THEN {index.sql} + 1 END"
    return Value(element_type(members.type), f"list_extract({members.sql}, {place})", True)


def _size(_: str, sized: Value) -> Value | None:
    return (
        Value("int", f"length({sized.sql})") if sized.type.startswith(("string", "list")) else None
    )


def _text_test(name: str, text: Value, part: Value) -> Value | None:
    function = _TEXT_TESTS.get(name, "regexp_matches")
    suits = text.type == part.type == "string"
    return Value("bool", f"{function}({text.sql}, {part.sql})") if suits else None


_FUNCTIONS: dict[tuple[str, int], Callable[..., Value | None]] = {
    **{(name, 2): _compare for name in _COMPARISONS},
    **{(name, 2): _arithmetic for name in _ARITHMETIC},
    **{(name, 2): _text_test for name in (*_TEXT_TESTS, "matches")},
    ("-_", 1): _negate,
    ("!_", 1): _not,
    ("_?_:_", 3): _conditional,
    ("@in", 2): _in_list,
    ("_[_]", 2): _index,
    ("size", 1): _size,
}
SUPPORTED = {"_&&_", "_||_", *(name for name, _ in _FUNCTIONS)}

"""Finds the parts of a valid rule that will not do what its author expects."""

from collections.abc import Iterator
from difflib import get_close_matches

from ..runtimes.names import harness_name
from .document import Document
from .expression import field_path
from .field_sources import ACTIONS, SOURCES
from .syntax import Node, parse

_RUNTIME_FIELDS = ("harness.name", "handoff.source_harness")
_ONLY_DETECTS = (
    'the posture "enforce-capable" only detects. Beacon raises an alert, and never stops an agent.'
)


def rule_warnings(document: Document) -> list[str]:
    """Return the warnings about a rule that compiles, each with its file and line."""
    rule = document.rule
    found = [
        document.error(path, warning, source[:offset])
        for path, source in rule.expressions()
        for warning, offset in _first_offsets(source).items()
    ]
    if rule.posture == "enforce-capable":
        found.append(document.error(["posture"], _ONLY_DETECTS))
    return list(map(str, found))


def condition_warnings(source: str) -> list[str]:
    """Return the warnings about one CEL expression that compiles."""
    return list(_first_offsets(source))


def _first_offsets(source: str) -> dict[str, int]:
    """Return each warning, with the first place in the expression that it applies to."""
    offsets: dict[str, int] = {}
    for warning, offset in _warnings(parse(source)):
        offsets.setdefault(warning, offset)
    return offsets


def _warnings(node: Node) -> Iterator[tuple[str, int]]:
    if (path := field_path(node)) is not None:
        if warning := _unfilled(path):
            yield warning, node.offset
        return
    for literal in _compared_with(node, ("event.action",)):
        if literal.value not in ACTIONS:
            (nearest,) = get_close_matches(str(literal.value).lower(), ACTIONS, n=1, cutoff=0)
            cause = f'Beacon records no action "{literal.value}". The nearest is "{nearest}".'
            yield cause, literal.offset
    for literal in _compared_with(node, _RUNTIME_FIELDS):
        if (stored := harness_name(literal.value)) != literal.value:
            cause = f'"{literal.value}" is stored as "{stored}", and never matches. Use that.'
            yield cause, literal.offset
    for operand in node.operands:
        yield from _warnings(operand)


def _unfilled(path: str) -> str | None:
    """Return a warning if no captured event has the field, or any field of that group."""
    fillers = {
        source.filled_by for name, source in SOURCES.items() if f"{name}.".startswith(f"{path}.")
    }
    if not fillers or "capture" in fillers:
        return None
    exception = ", except in logs imported from agent-beacon" if "imports" in fillers else ""
    return (
        f"nothing fills e.{path}{exception}. "
        "`beacon rules fields` says where each field comes from."
    )


def _compared_with(node: Node, names: tuple[str, ...]) -> Iterator[Node]:
    """Yield the literals, other than "", that this node compares with one of these fields."""
    compares = node.kind == "call" and node.value in ("_==_", "_!=_", "@in")
    if compares and any(field_path(operand) in names for operand in node.operands):
        for operand in node.operands:
            members = operand.operands if operand.kind == "list" else [operand]
            yield from (each for each in members if each.kind == "literal" and each.value)

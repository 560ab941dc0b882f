"""Reads a rule's YAML within limits of size and depth, and keeps the line of every key."""

import re
from typing import Any, cast

import msgspec
import yaml

from ..core.config.validation import explain
from ..core.model.decoding import SHAPE_ERRORS, as_object
from .model import SPECS, NewerSpec, Rule, RuleError

MAX_DEPTH = 32
MAX_NODES = 50_000
"""The most values that a file may hold, counted with every alias expanded."""

_TAG = "tag:yaml.org,2002:"
_PLAIN_VALUES = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?[0-9]+\.[0-9]+",
    "merge": "<<",
}
_ADVICE_BY_PATTERN = {
    r"^ *\t": "Indent with spaces, not tabs",
    "^```": "Remove the Markdown fence",
    "\u00a0": "Replace the non-breaking spaces with plain ones",
}
_NOT_TEXT = ("version", "events", "at_least", "repeat")
_KEPT_AS_WRITTEN = re.compile(r"""[^\s'"\\]""")
_SPEC = re.compile(r"threat-rules/v([1-9]\d*\.[1-9]\d*|[2-9](\.0)?|[1-9]\d+(\.0)?)")


_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):
    """A loader that, unlike YAML 1.1, leaves `no`, `on`, `0755`, `1:30` and dates as text."""

    yaml_implicit_resolvers: Any = {
        None: [(_TAG + tag, re.compile(rf"(?:{form})\Z")) for tag, form in _PLAIN_VALUES.items()]
    }


def _read_as_text(node: yaml.Node | None) -> None:
    """Retag numbers as text (`cwe: 78`) and drop empty keys, except in a test's events."""
    if isinstance(node, yaml.MappingNode):
        node.value = [pair for pair in node.value if pair[1].tag != f"{_TAG}null"]
        for name, value in node.value:
            if name.value not in _NOT_TEXT:
                _read_as_text(name)
                _read_as_text(value)
    elif isinstance(node, yaml.SequenceNode):
        for member in node.value:
            _read_as_text(member)
    elif node and node.tag.removeprefix(_TAG) in ("bool", "int", "float"):
        node.tag = f"{_TAG}str"


class Document:
    """A valid rule file, which can point an error at one of its lines."""

    def __init__(self, origin: str, text: str) -> None:
        self.origin = origin
        self._lines = text.split("\n")
        try:
            self._check_size(text)
            loader = cast(Any, _Loader)(text)
            self._root: yaml.Node | None = loader.get_single_node()
            self._check_keys(self._root)
            _read_as_text(self._root)
            content = self._root and loader.construct_document(self._root)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cause = f"not valid YAML: {error.problem} {error.context or ''}".strip()
            raise RuleError(origin, line, f"{cause}. {self._advice(line)}.") from None
        except (yaml.YAMLError, *SHAPE_ERRORS) as error:
            cause = str(error).partition("\n")[0]
            character = getattr(error, "character", -1)
            line = text.partition(chr(character))[0].count("\n") + 1 if character > 0 else 1
            raise RuleError(origin, line, f"not valid YAML: {cause}. Correct it.") from None
        self.rule = self._as_rule(content)

    def error(self, path: list[str], cause: str, preceding: str | None = None) -> RuleError:
        """Return an error at the line of the value that `path` leads to.

        `preceding` is the part of that value that comes before the error.
        """
        node, line = self._root, 0
        for key in path:
            if isinstance(node, yaml.SequenceNode) and key.isdigit():
                node = cast(yaml.Node, node.value[int(key)])
                line = node.start_mark.line
            elif isinstance(node, yaml.MappingNode):
                for name, value in node.value:
                    if name.value == key:
                        node, line = value, name.start_mark.line
        if isinstance(node, yaml.ScalarNode) and preceding is not None:
            line = self._line_within(node, preceding)
        return RuleError(self.origin, line + 1, cause)

    def _advice(self, line: int) -> str:
        """Return advice on a YAML error at that line."""
        nearby = "\n".join(self._lines[max(line - 2, 0) : line])
        likely = (
            advice
            for pattern, advice in _ADVICE_BY_PATTERN.items()
            if re.search(pattern, nearby, re.M)
        )
        return next(likely, "Correct it there")

    def _line_within(self, node: yaml.ScalarNode, preceding: str) -> int:
        """Return the line of a multi-line value at which the text `preceding` ends."""
        start, end = node.start_mark, node.end_mark
        lines = self._lines[start.line : end.line + 1]
        lines[-1] = lines[-1][: end.column]
        lines[0] = "" if node.style in ("|", ">") else lines[0][start.column :]
        # Folding and quoting change spaces, quotes and backslashes, so only the rest is counted.
        left, line = len(_KEPT_AS_WRITTEN.findall(preceding)), start.line
        for number, text in enumerate(lines, start.line):
            line = number if text.strip() else line
            if (left := left - len(_KEPT_AS_WRITTEN.findall(text))) < 0:
                break
        return line

    def _check_size(self, text: str) -> None:
        """Check the limits on the parser's events, before a deep file can overflow the stack."""
        sizes: dict[str | None, int] = {}
        opened: list[tuple[str | None, int]] = []
        nodes = 0
        for event in cast(Any, yaml).parse(text, _Loader):
            if isinstance(event, yaml.AliasEvent):
                # An alias inside its own anchor has no size yet, and would never end.
                is_open = any(anchor == event.anchor for anchor, _ in opened)
                nodes += MAX_NODES + 1 if is_open else sizes.get(event.anchor, 1)
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = opened.pop()
                sizes[anchor] = nodes - before
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, nodes))
                nodes += 1
            elif isinstance(event, yaml.ScalarEvent):
                sizes[event.anchor] = 1 + len(event.value) // 100
                nodes += sizes[event.anchor]
            if len(opened) > MAX_DEPTH or nodes > MAX_NODES:
                limit = (
                    f"{MAX_DEPTH} levels of nesting, and {MAX_NODES:,} values with aliases expanded"
                )
                line = cast(Any, event).start_mark.line + 1
                raise RuleError(self.origin, line, f"past the limits of {limit}. Simplify it.")

    def _check_keys(self, node: yaml.Node | None) -> None:
        """Refuse a key that is given twice, of which YAML would silently keep the last."""
        if isinstance(node, yaml.SequenceNode):
            for member in node.value:
                self._check_keys(member)
        elif isinstance(node, yaml.MappingNode):
            seen: set[str] = set()
            for name, value in node.value:
                if str(name.value) in seen:
                    cause = f'the key "{name.value}" is given twice. Remove one.'
                    raise RuleError(self.origin, name.start_mark.line + 1, cause)
                seen.add(str(name.value))
                self._check_keys(value)

    def _as_rule(self, content: object) -> Rule:
        # A newer rule may have keys that we do not know, so its spec is read before them.
        spec = as_object(content).get("spec", SPECS[0])
        if spec not in SPECS:
            cause = f'the spec "{spec}" is not one that this Beacon reads: {", ".join(SPECS)}.'
            is_newer = _SPEC.fullmatch(str(spec))
            raise NewerSpec(self.origin, 1, cause) if is_newer else self.error(["spec"], cause)
        try:
            rule = msgspec.convert(content, Rule)
        except msgspec.ValidationError as error:
            explanation = explain(error, Rule)
            raise self.error(explanation.path, explanation.message) from None
        kinds = [key for key in ("match", "correlation", "threshold") if getattr(rule, key)]
        if len(kinds) != 1:
            cause = 'a rule has "match", "correlation" or "threshold". Give exactly one.'
            raise self.error(kinds[:1], cause)
        if not rule.tests and rule.status != "deprecated":
            raise self.error(["tests"], 'the rule has no "tests". Add one with each verdict.')
        return rule

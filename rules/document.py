"""A rule's YAML: read within limits, with the line of every key."""

import re
from typing import Any, cast

import msgspec
import yaml

from ..core.decoding import as_object
from ..core.mistakes import explain
from .model import SPECS, NewerSpec, Rule, RuleError

DEEPEST = 32
MOST_NODES = 50_000
"""Counted with every alias expanded."""

_DROPPED_TAGS = ("bool", "timestamp", "value")
_SPEC = re.compile(r"threat-rules/v\d+(\.\d+)?")


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
    """As in YAML 1.2, `no`, `on` and dates are text."""

    yaml_implicit_resolvers: Any = {  # noqa: RUF012
        first: [entry for entry in entries if not entry[0].endswith(_DROPPED_TAGS)]
        for first, entries in cast(Any, yaml.SafeLoader).yaml_implicit_resolvers.items()
    }


cast(Any, _Loader).add_implicit_resolver(
    "tag:yaml.org,2002:bool", re.compile(r"^(?:true|True|TRUE|false|False|FALSE)$"), "tTfF"
)


class Document:
    def __init__(self, origin: str, text: str) -> None:
        self.origin = origin
        self._lines = text.split("\n")
        try:
            self._check_size(text)
            loader = cast(Any, _Loader)(text)
            self._root: yaml.Node | None = loader.get_single_node()
            self._check_keys(self._root)
            content = self._root and loader.construct_document(self._root)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cause = f"not valid YAML: {error.problem} {error.context or ''}".strip()
            raise RuleError(origin, line, f"{cause}. Correct it there.") from None
        except (yaml.YAMLError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise RuleError(origin, 1, f"not valid YAML: {cause}. Correct it.") from None
        self.rule = self._as_rule(content)

    def error(self, path: list[str], cause: str, preceding: str = "") -> RuleError:
        """`preceding` is the part of the value at `path` that comes before the mistake."""
        node, line = self._root, 0
        for key in path:
            if isinstance(node, yaml.SequenceNode) and key.isdigit():
                node = cast(yaml.Node, node.value[int(key)])
                line = node.start_mark.line
            elif isinstance(node, yaml.MappingNode):
                for name, value in node.value:
                    if name.value == key:
                        node, line = value, name.start_mark.line
        if isinstance(node, yaml.ScalarNode) and node.style in ("|", ">"):
            # Folding turns line ends into spaces, so only the other characters can be counted.
            left = len("".join(preceding.split()))
            for line in range(line + 1, len(self._lines)):  # noqa: B020
                if (left := left - len("".join(self._lines[line].split()))) < 0:
                    break
        return RuleError(self.origin, line + 1, cause)

    def _check_size(self, text: str) -> None:
        """From the stream of events, before anything is built that a deep file could overflow."""
        sizes: dict[str | None, int] = {}
        opened: list[tuple[str | None, int]] = []
        nodes = 0
        for event in cast(Any, yaml).parse(text, _Loader):
            if isinstance(event, yaml.AliasEvent):
                # An alias inside its own anchor has no size yet, and would never end.
                is_open = any(anchor == event.anchor for anchor, _ in opened)
                nodes += MOST_NODES + 1 if is_open else sizes.get(event.anchor, 1)
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = opened.pop()
                sizes[anchor] = nodes - before
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, nodes))
                nodes += 1
            elif isinstance(event, yaml.ScalarEvent):
                sizes[event.anchor] = 1 + len(event.value) // 100
                nodes += sizes[event.anchor]
            if len(opened) > DEEPEST or nodes > MOST_NODES:
                limit = (
                    f"{DEEPEST} levels of nesting, and {MOST_NODES:,} values with aliases expanded"
                )
                line = cast(Any, event).start_mark.line + 1
                raise RuleError(self.origin, line, f"past the limits of {limit}. Simplify it.")

    def _check_keys(self, node: yaml.Node | None) -> None:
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
            mistake = explain(error, Rule)
            raise self.error(mistake.path, mistake.message) from None
        if (rule.match is None) == (rule.correlation is None):
            raise self.error(["match"], 'a rule has either "match" or "correlation". Give one.')
        if not rule.tests and rule.status != "deprecated":
            raise self.error(["tests"], 'the rule has no "tests". Add one with each verdict.')
        return rule

"""Finds the commands and patches in the JavaScript of a code-mode `exec` call."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ....core import log
from ....core.model.decoding import as_list, as_object
from ...base.tools import ToolCall
from ..tools import STDIN_TOOL, codex_call
from .javascript import Token, closing_brackets, tokens_of
from .literals import CONTROL_WORDS, Evaluator, Names, TooComplexError
from .script_changes import DECLARATIONS, changed_names

_MAX_STEPS = 200

_SHELL_TOOLS = ("exec_command", "shell_command", "shell", STDIN_TOOL)
_MAY_RUN_COMMANDS = re.compile(r"exec_command|shell|write_stdin|apply_patch|\btools\b(?!\.)")
_LOOP_METHODS = ("map", "flatMap", "forEach")
_LOOP_WORDS = frozenset(map(Token, ("for", *_LOOP_METHODS)))
_READING_FUNCTIONS = (*CONTROL_WORDS, "text", "notify", "store", "stringify", "log", "String")


class Script(NamedTuple):
    """What a script runs, as far as its source shows."""

    steps: list[ToolCall]
    """The calls whose arguments are literal, in order. Each id is the script's and a number."""
    is_computed: bool = False
    """Whether the script may also run commands that cannot be known without running it."""
    sends_computed_text: bool = False
    """Whether one of those is text for a running process, which no event of Codex's reports."""


def step_id(call_id: str, index: int) -> str:
    return f"{call_id}#{index + 1}"


@lru_cache(maxsize=4)
def script_in(call_id: str, source: str) -> Script:
    """Return the steps of a script, without running it."""
    if not _MAY_RUN_COMMANDS.search(source):
        return Script([])
    tokens = tokens_of(source)
    if (closing := closing_brackets(tokens)) is None:
        return Script([], is_computed=True)
    literals = Evaluator(tokens, closing, len(source))
    finder = _StepFinder(call_id, literals)
    try:
        literals.unreliable = changed_names(literals)
        finder.walk(0, len(tokens), {})
    except (TooComplexError, RecursionError):
        log.debug("kept the script of call %s as source text: it is too complex", call_id)
        return Script([], is_computed=True)
    return Script(finder.steps, finder.is_computed, finder.sends_computed_text)


class _StepFinder:
    """The walker that collects a script's steps.

    It goes through a script once, and through a loop over a literal list once for each item.
    """

    def __init__(self, call_id: str, literals: Evaluator) -> None:
        self.steps: list[ToolCall] = []
        self.is_computed = False
        self.sends_computed_text = False
        self._call_id = call_id
        self._js = literals
        self._declared: list[list[str]] = [[]]
        """The names that each open block has declared, the outermost first."""
        self._branch_end = 0
        self._has_loops = not _LOOP_WORDS.isdisjoint(literals.tokens)

    def walk(self, at: int, end: int, names: Names) -> None:
        js = self._js
        while at < end:
            js.spend(1)
            if self._has_loops and (
                loop_end := self._follow_for_loop(at, names) or self._follow_loop_method(at, names)
            ):
                at = loop_end
                continue
            if js.code(at) == "tools" and js.code(at + 1) != ":" and js.code(at - 2) != "keys":
                self._read_tool_call(at, names)
            else:
                self._track_names(at, names)
                self._track_branches(at)
            at += 1

    def _track_names(self, at: int, names: Names) -> None:
        """Remember a constant, and forget one that is out of scope, hidden or perhaps changed."""
        js = self._js
        code, before, after = js.code(at), js.code(at - 1), js.closing.get(at, at) + 1
        if code == "{":
            self._declared.append([])
        elif code == "}" and len(self._declared) > 1:
            names.update(dict.fromkeys(self._declared.pop()))
        if before in DECLARATIONS:
            # A `var` in a branch or a loop assigns to the variable that was declared before.
            is_known = js.code(after) == "=" and not (before == "var" and code in names)
            self._bind(at, js.value(after + 1, names) if is_known else None, names)
            self._declared[-1] += js.names_in(at)
        elif js.code(after) == "=>" or (
            code == "(" and js.code(after) == "{" and before not in CONTROL_WORDS
        ):
            js.bind(at, None, names)
        elif code == "(" and before.isidentifier() and not self._only_reads_arguments(at):
            for part in js.parts(at):
                js.forget_contents(js.value(part, names))
        elif code == "=" and before.isidentifier() and js.code(at - 2) not in DECLARATIONS:
            js.forget_contents(js.value(at + 1, names))

    def _bind(self, at: int, value: object, names: Names) -> None:
        """Bind a name. If the script changes it, other names for the same object are unsure too."""
        self._js.bind(at, value, names)
        if not self._js.unreliable.isdisjoint(self._js.names_in(at)):
            self._js.forget_contents(value)

    def _only_reads_arguments(self, opening: int) -> bool:
        js = self._js
        return js.code(opening - 1) in _READING_FUNCTIONS or js.code(opening - 3) == "tools"

    def _track_branches(self, at: int) -> None:
        """Note how far the code reaches that runs only on a condition, or after a `throw`."""
        js, code, end = self._js, self._js.code(at), 0
        if code in ("if", "while", "switch", "catch") and js.code(at + 1) == "(":
            end = js.end_of_statement(js.closing[at + 1] + 1)
        elif code in ("else", "catch"):
            end = js.closing.get(at + 1) or js.end_of_statement(at + 1)
        elif code == "?" or (code in ("&", "|") and js.code(at + 1) == code):
            end = js.end_of_statement(at + 1, (";", ","))
        elif code == "throw" and at >= self._branch_end and len(self._declared) == 1:
            end = len(js.tokens)
        if end > self._branch_end:
            self._branch_end = end

    def _follow_for_loop(self, at: int, names: Names) -> int | None:
        """Follow `for (const item of list) body`, and return the index after it."""
        js = self._js
        if (js.code(at), js.code(at + 1)) != ("for", "("):
            return None
        pattern, body = at + 3, js.closing[at + 1] + 1
        keyword = js.closing.get(pattern, pattern) + 1
        if js.code(keyword) != "of" or not (items := as_list(js.value(keyword + 1, names))):
            return None
        end = js.end_of_statement(body)
        self._repeat(pattern, items, body, end, names)
        return end

    def _follow_loop_method(self, at: int, names: Names) -> int | None:
        """Follow `list.map(item => body)` and the like, and return the index after it."""
        js = self._js
        dot = js.closing.get(at, at) + 1
        if js.code(dot) != "." or js.code(dot + 1) not in _LOOP_METHODS or js.code(dot + 2) != "(":
            return None
        parameters = dot + 3 + (js.code(dot + 3) == "async")
        arrow = js.closing.get(parameters, parameters) + 1
        items = [] if js.code(at - 1) == "." else as_list(js.primary(at, names))
        if js.code(arrow) != "=>" or not items or None in items:
            return None
        if js.code(parameters) == "(":
            items = [[item, index] for index, item in enumerate(items)]
        self._repeat(parameters, items, arrow + 1, js.closing[dot + 2], names)
        return js.closing[dot + 2]

    def _repeat(
        self, pattern: int, items: Sequence[object], at: int, end: int, names: Names
    ) -> None:
        """Walk through a loop's body once for each item."""
        branch_end = self._branch_end
        for item in list(items):
            self._js.spend(1)
            self._branch_end = branch_end
            self._bind(pattern, item, names)
            self.walk(at, end, names)
        self._js.bind(pattern, None, names)

    def _read_tool_call(self, at: int, names: Names) -> None:
        """Read the use of `tools` at this token."""
        js = self._js
        name, opening = None, at + 3
        if js.code(at + 1) == ".":
            name = js.code(at + 2)
        elif js.code(at + 1) == "[":
            name, opening = js.value(at + 2, names), js.closing[at + 1] + 1
        arguments = js.value(opening + 1, names) if js.code(opening) == "(" else None
        if at < self._branch_end and name in _SHELL_TOOLS and name != STDIN_TOOL:
            arguments = None  # The call may not have been reached.
        if name == "apply_patch" or name in _SHELL_TOOLS:
            self._add_step(str(name), arguments)
        elif not isinstance(name, str):
            self.is_computed = True

    def _add_step(self, name: str, arguments: object) -> None:
        """Add a call as a step, with those of its arguments that are known."""
        if len(self.steps) == _MAX_STEPS:
            raise TooComplexError
        fields = {"input": arguments} if name == "apply_patch" else as_object(arguments)
        known = {key: value for key, value in fields.items() if _is_plain(value)}
        self._js.spend(len(fields) + sum(len(str(value)) for value in known.values()) // 8)
        call = codex_call(step_id(self._call_id, len(self.steps)), name, known)
        if name == STDIN_TOOL:
            if not fields or ("chars" in fields and "chars" not in known):
                self.is_computed = self.sends_computed_text = True
        elif call.kind == "command" and not call.command:
            self.is_computed = True
        self.steps.append(call)


def _is_plain(value: object) -> bool:
    words = as_list(value)
    is_argv = 0 < len(words) < 100 and all(isinstance(word, str) for word in words)
    return is_argv or isinstance(value, str | int)

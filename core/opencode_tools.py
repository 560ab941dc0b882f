"""What OpenCode's prompts and tool calls mean, in its store and its plugin alike."""

import re

from .recorder import Recorder
from .tools import ToolCall, tool_call

_QUOTED_BY_RUN = re.compile(r'"((?:\\"|[^"])*+)"\n?')
_NEVER_RAN = ("rejected permission", "specified a rule which prevents", "invalid arguments")


def as_typed(prompt: str) -> str:
    """The `run` command puts quotes round an argument that has a space in it."""
    quoted = " " in prompt and _QUOTED_BY_RUN.fullmatch(prompt)
    return quoted[1].replace('\\"', '"') if quoted else prompt


def call_of(call_id: str, name: str, given: object) -> ToolCall:
    call = tool_call(call_id, "apply_patch" if name == "patch" else name, given)
    call.name = name
    return call


def record_error(
    out: Recorder, call: ToolCall, error: str | None, duration_ms: int | None = None
) -> None:
    if error and any(sign in error for sign in _NEVER_RAN):
        out.failed(call, error)
    else:
        out.finished(call, error, failed=True, duration_ms=duration_ms)

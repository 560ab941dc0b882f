"""List the runtimes, and import each one's parts when they are needed."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import cast

from .base.reader import Reader
from .base.spec import Runtime

FOLDERS = (
    "claude",
    "codex",
    "cline",
    "gemini",
    "qwen",
    "pi",
    "copilot",
    "cursor",
    "opencode",
    "kilo",
    "hermes",
)

RUNTIMES: tuple[Runtime, ...] = tuple(
    import_module(f".{folder}", __package__).RUNTIME for folder in FOLDERS
)
BY_HARNESS = {runtime.harness: runtime for runtime in RUNTIMES}
BY_NAME = {runtime.name: runtime for runtime in RUNTIMES}

ROOT_VARIABLES = tuple(
    dict.fromkeys(
        variable
        for runtime in RUNTIMES
        for variable in (*dict(runtime.moved_by), *runtime.other_variables)
    )
)
"""The environment variables that move any runtime's files."""


def reader_of(runtime: Runtime) -> Reader:
    return cast(Reader, import_module(f".{runtime.name}.reader", __package__))


def part_of(runtime: Runtime, part: str) -> ModuleType | None:
    """Import a runtime's optional module, such as `hooks`. Return None if it has none."""
    name = f"{__package__}.{runtime.name}.{part}"
    return import_module(name) if find_spec(name) else None

"""One reader for each runtime's store: the only code that understands its format.

A reader finds sessions, and turns their records into whole, unredacted events. It knows nothing of
DuckDB, rules or briefs. It takes a state and leaves the next one, which holds no transcript text.
"""

from importlib import import_module
from typing import cast

from ...core.runtime import Runtime
from .protocol import Reader


def reader_of(runtime: Runtime) -> Reader:
    return cast(Reader, import_module(f".{runtime.reader}", __name__))

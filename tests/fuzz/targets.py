"""What is fuzzed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from beacon.runtimes.registry import FOLDERS
from tests.fuzz import payloads, reader_seeds, readers, redaction, rule_files

PROJECT = Path(__file__).parents[2]
_SHARED = ("core/model/decoding.py", "core/model/todos.py", "runtimes/base/*.py")
_RECEIVERS = ("access", "grpc", "http", "intake", "listening", "refusals", "server")


class Target(NamedTuple):
    check: Callable
    """Takes an input, and raises if Beacon does wrong by it."""
    seeds: Callable
    patterns: tuple[str, ...]
    """The source files whose coverage guides the search, and whose words an input may use."""
    lands_one_in: int = 100

    def code(self):
        paths = (path for pattern in self.patterns for path in sorted(PROJECT.glob(pattern)))
        return [path for path in paths if path.stem not in _RECEIVERS]


TARGETS = {
    **{
        name: Target(
            partial(readers.check, name),
            partial(reader_seeds.seeds, name),
            (f"runtimes/{name}/reader/*.py", f"runtimes/{name}/*.py", *_SHARED),
        )
        for name in FOLDERS
        if name != "kilo"  # Its reader is OpenCode's.
    },
    **{
        f"otlp-{encoding}": Target(
            partial(payloads.check_otlp, encoding),
            partial(payloads.otlp_seeds, encoding),
            ("ingest/otlp/*.py", "runtimes/*/otlp.py", "core/model/event.py", *_SHARED),
        )
        for encoding in ("protobuf", "json")
    },
    "hooks": Target(
        payloads.check_hooks,
        payloads.hook_seeds,
        (
            "ingest/hooks.py",
            "runtimes/*/hooks.py",
            "runtimes/*/tools.py",
            "runtimes/*/prompts.py",
            *_SHARED,
        ),
    ),
    "redaction": Target(redaction.check, redaction.seeds, ("ingest/redaction/*.py",)),
    "rules": Target(
        rule_files.check, rule_files.seeds, ("rules/*.py", "core/model/*agent_beacon*.py"), 4
    ),
}

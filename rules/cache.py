"""Compiled rules by their content, so that a round pays for no YAML, CEL or type check."""

from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path

from ..core.errors import BeaconError
from ..core.fs.layout import rule_cache_path
from ..core.fs.state import CacheFile, load_state, save_state
from .files import RuleFile
from .model import Compiled

PACK = Path(__file__).with_name("pack")
SHIPPED = PACK / "compiled.json"
"""The built-in pack's entries, so that a first sync is as quick as any. `make pack` writes it."""


class Entries(CacheFile, kw_only=True):
    version: int = 1
    rules: dict[str, Compiled] = {}


class RuleCache:
    def __init__(self, name: str = "rules") -> None:
        self._path = rule_cache_path(name)
        self._shipped = load_state(SHIPPED, Entries).rules
        self._own = load_state(self._path, Entries).rules
        self.used: dict[str, Compiled] = {}

    def compiled(self, file: RuleFile) -> Compiled:
        text = file.text()
        key = blake2b(text.encode(), digest_size=16, key=_compiler_edition()).hexdigest()
        if not (rule := self._shipped.get(key) or self._own.get(key)):
            from .compiler import compile_rule
            from .document import Document

            rule = compile_rule(Document(file.origin, text))
        self.used[key] = rule
        return rule

    def save(self) -> None:
        own = {key: rule for key, rule in self.used.items() if key not in self._shipped}
        if own.keys() != self._own.keys():
            with suppress(BeaconError):
                save_state(self._path, Entries(rules=own))


@cache
def _compiler_edition() -> bytes:
    """A digest of the code that decides what a rule compiles to: nobody has to bump a number."""
    here = Path(__file__).parent
    modules = ("model", "document", "syntax", "fields", "operators", "expression", "compiler")
    modules += ("cel_tree_pb2",)
    shared = ("times", "to_agent_beacon", "agent_beacon_schema")
    files = [here / f"{name}.py" for name in modules]
    files += [here.parent / "core/model" / f"{name}.py" for name in shared]
    return blake2b(b"".join(file.read_bytes() for file in files), digest_size=16).digest()

"""Caches compiled rules by their text, so that a round parses and checks no YAML or CEL."""

from functools import cache
from hashlib import blake2b
from pathlib import Path

from ..core import log
from ..core.errors import BeaconError
from ..core.fs.layout import rule_cache_path
from ..core.fs.state import CacheFile, load_state, save_state
from .files import RuleFile
from .model import Compiled

PACK = Path(__file__).with_name("pack")
SHIPPED = PACK / "compiled.json"
"""The compiled built-in rules, so that a first sync is as quick as any. `make pack` writes it."""


class Entries(CacheFile, kw_only=True):
    """The content of a cache file, which is the compiled rules by their cache key."""

    version: int = 1
    rules: dict[str, Compiled] = {}


class RuleCache:
    """The compiled rules that ship with Beacon, and those that earlier runs compiled."""

    def __init__(self, name: str = "rules") -> None:
        self._path = rule_cache_path(name)
        self._shipped = load_state(SHIPPED, Entries).rules
        self._saved = load_state(self._path, Entries).rules
        self.used: dict[str, Compiled] = {}

    def compiled(self, file: RuleFile) -> Compiled:
        """Return the file's rule, and compile it only if it is not in the cache."""
        text = file.text()
        key = blake2b(text.encode(), digest_size=16, key=compiler_digest()).hexdigest()
        if not (rule := self._shipped.get(key) or self._saved.get(key)):
            from .compiler import compile_rule
            from .document import Document

            with log.timed(f"compiling {file.origin}"):
                rule = compile_rule(Document(file.origin, text))
        self.used[key] = rule
        return rule

    def save(self) -> None:
        """Keep the user's rules that were used in this run, and drop the rest from the cache."""
        not_shipped = {key: rule for key, rule in self.used.items() if key not in self._shipped}
        if not_shipped.keys() != self._saved.keys():
            try:
                save_state(self._path, Entries(rules=not_shipped))
            except BeaconError as error:
                log.failure(f"could not save {self._path}", error)


@cache
def compiler_digest() -> bytes:
    """Return a digest of the compiler's code, so that any change invalidates the cache."""
    here = Path(__file__).parent
    modules = ("model", "document", "syntax", "fields", "operators", "expression", "compiler")
    shared = ("times", "to_agent_beacon", "agent_beacon_schema")
    files = [here / f"{name}.py" for name in (*modules, "cel_tree_pb2")]
    files += [here.parent / "core/model" / f"{name}.py" for name in shared]
    files.append(here.parent / "store/derived_fields.py")
    return blake2b(b"".join(file.read_bytes() for file in files), digest_size=16).digest()

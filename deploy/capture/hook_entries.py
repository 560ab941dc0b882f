"""Lists the hooks in a settings file, and works out how Codex records that one is trusted."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, cast

from .tables import Table, as_table, table_at


class HookEntry(NamedTuple):
    """One handler in a settings file, and its position there."""

    event: str
    group: int
    position: int
    handler: Table
    matcher: object

    def runs(self, ending: str) -> bool:
        """Return whether it runs `beacon-hook`, with a command line that ends in `ending`."""
        pattern = rf"/beacon-hook'? \w+{re.escape(ending)}\Z"
        return re.search(pattern, str(self.handler.get("command"))) is not None

    def trust_key(self, path: Path) -> str:
        """Return the key under which the agent records that the user trusts this hook."""
        return f"{path}:{self._event_in_snake_case()}:{self.group}:{self.position}"

    def trust_hash(self) -> str:
        """Return the hash that the agent records. It skips a hook that has changed since."""
        hashed: Table = {
            "event_name": self._event_in_snake_case(),
            "hooks": [{"async": False} | self.handler],
        }
        if self.matcher is not None:
            hashed["matcher"] = self.matcher
        text = json.dumps(hashed, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"

    def _event_in_snake_case(self) -> str:
        return re.sub(r"(?<!^)(?=[A-Z])", "_", self.event).lower()


def hook_entries(data: Table) -> Iterator[HookEntry]:
    for event, groups in (table_at(data, ["hooks"]) or {}).items():
        for at, group in _tables_in(groups):
            for position, handler in _tables_in(group.get("hooks")):
                yield HookEntry(event, at, position, handler, group.get("matcher"))


def delete_entries(data: Table, hooks: list[HookEntry]) -> None:
    """Delete these hooks, which are in the file's order, and the groups that they leave empty."""
    for hook in reversed(hooks):
        groups = data["hooks"][hook.event]
        del groups[hook.group]["hooks"][hook.position]
        if not groups[hook.group]["hooks"]:
            del groups[hook.group]


def _tables_in(value: object) -> list[tuple[int, Table]]:
    items = cast(list[Any], value) if isinstance(value, list) else []
    return [(at, table) for at, item in enumerate(items) if (table := as_table(item))]

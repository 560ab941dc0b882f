"""Sets keys in one table of an agent's settings, and overwrites none of the user's."""

import json
import os

from ...runtimes.base.settings import Values
from .formats import cannot_edit
from .piece import CheckResult, Place
from .plan import DEFAULT_PORTS, FileChanges
from .tables import Table, as_table, table_at


class ValuesInstaller(Values):
    """Adds, removes and checks the keys, such as those that turn on OTLP."""

    def add(self, plan: FileChanges, place: Place) -> None:
        path = place.folder / self.file
        if conflict := self._conflict(plan, place):
            plan.notes.append(f"{place.runtime.title}: {conflict}.")
            return
        data = table = plan.settings(path)
        for key in self.table:
            if (table := as_table(table.setdefault(key, {}))) is None:
                raise cannot_edit(path, f'"{key}" does not hold keys and values')
        ours = self._our_values(plan, place)
        for key, value in (self.preferred | self._essential(plan)).items():
            if key in ours or key not in table:
                table[key] = ours[key] = value
            elif table[key] != value:
                plan.notes.append(
                    f"{place.runtime.title}: your {self._dotted_name(key)} in {path} is kept, "
                    f"so Beacon gets less. It would set {json.dumps(value)}."
                )
        plan.put(path, self.kind, data, ours)

    def remove(self, plan: FileChanges, place: Place) -> None:
        path = place.folder / self.file
        if plan.claimed(path, self.kind) is None:
            return
        data = plan.settings(path)
        table = table_at(data, self.table) or {}
        for key in self._our_values(plan, place):
            del table[key]
        plan.take(path, self.kind, data, [self.table])

    def check(self, plan: FileChanges, place: Place) -> CheckResult:
        table, essential = self._table(plan, place), self._essential(plan)
        if all(table.get(key) == value for key, value in essential.items()):
            other = [
                self._dotted_name(k) for k, value in self.preferred.items() if table.get(k) != value
            ]
            return "installed", f"not as Beacon would set: {', '.join(other)}" if other else None
        if conflict := self._conflict(plan, place):
            return "absent", conflict
        if self._our_values(plan, place):
            return "broken", "a setting is missing, or names another port than Beacon's"
        return "absent", None

    def _conflict(self, plan: FileChanges, place: Place) -> str | None:
        """Return a message if another exporter is set up, in the file or the environment."""
        ours, essential = self._our_values(plan, place), self._essential(plan)
        sources = {str(place.folder / self.file): self._table(plan, place)}
        if self.are_variables and not ours:
            sources["the environment"] = {name: text for name, text in os.environ.items() if text}
        for where, table in sources.items():
            for key in (*essential, *self.conflicting_keys):
                if key in table and key not in ours and table[key] != essential.get(key):
                    return (
                        f"{key} in {where} belongs to another exporter, which is left alone. "
                        "To send OTLP to Beacon instead, remove it and install again"
                    )
        return None

    def _our_values(self, plan: FileChanges, place: Place) -> Table:
        """Return the values that Beacon set, and that nobody has changed since."""
        claimed = plan.claimed(place.folder / self.file, self.kind) or {}
        table = self._table(plan, place)
        return {key: value for key, value in claimed.items() if table.get(key) == value}

    def _table(self, plan: FileChanges, place: Place) -> Table:
        return table_at(plan.settings(place.folder / self.file), self.table) or {}

    def _essential(self, plan: FileChanges) -> Table:
        """Return the values that capture needs, with the receiver's address filled in."""
        _, http_port = plan.ledger.ports or DEFAULT_PORTS
        address = f"http://127.0.0.1:{http_port}"
        return json.loads(json.dumps(self.essential).replace("@OTLP@", address))

    def _dotted_name(self, key: str) -> str:
        return ".".join((*self.table, key))

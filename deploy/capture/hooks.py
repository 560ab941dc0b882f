"""Hook entries in the layout that Claude Code and Codex share."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

from ..command import Command, hook_command
from .formats import Table, as_table, table_at, unusable
from .piece import Finding, Kind, Place
from .plan import Plan

_TIMEOUT_SECONDS = 3
# An agent takes exit code 2 as a refusal, and a broken Python exits with just that.
_ENDING = " 2>/dev/null || true"
_OURS = re.compile(rf"/beacon-hook'? \w+{re.escape(_ENDING)}\Z")
_TRUST_TABLE = ("hooks", "state")


class _Slot(NamedTuple):
    event: str
    group: int
    position: int
    handler: Table

    def is_ours(self) -> bool:
        return _OURS.search(str(self.handler.get("command"))) is not None

    def trust_key(self, path: Path) -> str:
        event = re.sub(r"(?<!^)(?=[A-Z])", "_", self.event).lower()
        return f"{path}:{event}:{self.group}:{self.position}"


class Hooks(NamedTuple):
    file: str
    events: tuple[str, ...]
    trusted_in: str | None = None
    """The file in which the agent notes the hooks that the user has agreed to run."""

    @property
    def kind(self) -> Kind:
        return "hooks"

    def add(self, plan: Plan, place: Place) -> None:
        path = place.folder / self.file
        data = plan.settings(path)
        line = _command_line(hook_command(place.runtime.name))
        ours = [slot for slot in _slots(data) if slot.is_ours()]
        for slot in ours:
            slot.handler["command"] = line
        if (events := as_table(data.setdefault("hooks", {}))) is None:
            raise unusable(path, '"hooks" is not an object')
        for event in self.events:
            if not isinstance(events.setdefault(event, []), list):
                raise unusable(path, f'"hooks.{event}" is not a list')
            if not any(slot.event == event for slot in ours):
                handler = {"type": "command", "command": line, "timeout": _TIMEOUT_SECONDS}
                events[event].append({"hooks": [handler]})
        changed = data != plan.settings(path)
        plan.put(path, self.kind, data)
        if self.trusted_in:
            config = place.user_folder / self.trusted_in
            plan.put(config, f"trust in {path}", plan.settings(config))
            if changed or not self._are_trusted(plan, place):
                plan.steps.append(_trust_step(place))

    def remove(self, plan: Plan, place: Place) -> None:
        path = place.folder / self.file
        if plan.claimed(path, self.kind) is None and b"beacon-hook" not in (plan.read(path) or b""):
            return
        data = plan.settings(path)
        before = list(_slots(data))
        ours = [slot for slot in before if slot.is_ours()]
        for slot in reversed(ours):
            groups = data["hooks"][slot.event]
            del groups[slot.group]["hooks"][slot.position]
            if not groups[slot.group]["hooks"]:
                del groups[slot.group]
        if self.trusted_in:
            config = place.user_folder / self.trusted_in
            _withdraw_trust(plan, config, path, before, list(_slots(data)))
        plan.take(path, self.kind, data, [("hooks", slot.event) for slot in ours])

    def check(self, plan: Plan, place: Place) -> Finding:
        data = plan.settings(place.folder / self.file)
        ours = [slot for slot in _slots(data) if slot.is_ours()]
        if not ours:
            return "absent", None
        for slot in ours:
            if not (command := _command_in(slot.handler["command"])).program_exists():
                return "broken", f"{command.program} no longer exists"
        if missing := set(self.events) - {slot.event for slot in ours}:
            return "broken", f"there is no hook for {', '.join(sorted(missing))}"
        if data.get("disableAllHooks") is True:
            return "installed", "disableAllHooks is set, so no hook runs"
        return "installed", None if self._are_trusted(plan, place) else _trust_step(place)

    def _are_trusted(self, plan: Plan, place: Place) -> bool:
        if not self.trusted_in:
            return True
        path = place.folder / self.file
        trust = table_at(plan.settings(place.user_folder / self.trusted_in), _TRUST_TABLE) or {}
        return all(
            any(slot.trust_key(name) in trust for name in _names_of(path))
            for slot in _slots(plan.settings(path))
            if slot.is_ours()
        )


def _withdraw_trust(
    plan: Plan, config: Path, path: Path, before: list[_Slot], after: list[_Slot]
) -> None:
    """Trust goes by a hook's position, so that of the user's hooks moves up with them."""
    data = plan.settings(config)
    trust = table_at(data, _TRUST_TABLE) or {}
    for name in _names_of(path):
        taken = [(slot, trust.pop(slot.trust_key(name), None)) for slot in before]
        kept = [entry for slot, entry in taken if not slot.is_ours()]
        for slot, entry in zip(after, kept, strict=True):
            if entry is not None:
                trust[slot.trust_key(name)] = entry
    plan.take(config, f"trust in {path}", data, [_TRUST_TABLE])


def _names_of(path: Path) -> set[Path]:
    return {path, path.parent.resolve() / path.name, path.resolve()}


def _trust_step(place: Place) -> str:
    return (
        f"Start `{place.runtime.name}` in a terminal and trust Beacon's hooks when it asks. "
        "Until then it skips them."
    )


def _slots(data: Table) -> Iterator[_Slot]:
    for event, groups in (table_at(data, ["hooks"]) or {}).items():
        for at, group in _tables_in(groups):
            for position, handler in _tables_in(group.get("hooks")):
                yield _Slot(event, at, position, handler)


def _tables_in(value: object) -> list[tuple[int, Table]]:
    items = cast(list[Any], value) if isinstance(value, list) else []
    return [(at, table) for at, item in enumerate(items) if (table := as_table(item))]


def _command_line(command: Command) -> str:
    variables = (f"{name}={shlex.quote(value)}" for name, value in command.environment.items())
    return " ".join([*variables, shlex.join([command.program, *command.arguments])]) + _ENDING


def _command_in(line: str) -> Command:
    try:
        *_, program, runtime = shlex.split(line.removesuffix(_ENDING))
    except ValueError:
        return Command(line, (), {})
    return Command(program, (runtime,), {})

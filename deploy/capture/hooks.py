"""Installs hook entries in the layout that Claude Code and Codex share."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

from ...runtimes.base.settings import Hooks
from ..command import Command, hook_command, is_executable
from .formats import cannot_edit
from .piece import EXTRAS, CheckResult, Place
from .plan import FileChanges
from .tables import Table, as_table, table_at

_TIMEOUT_SECONDS = 3
_SLOW_TIMEOUT_SECONDS = 120
# An agent takes exit code 2 as a refusal, and a broken Python exits with just that.
_ENDING = " 2>/dev/null || true"
_TRUST_TABLE = ("hooks", "state")


class _HookEntry(NamedTuple):
    """One handler in a settings file, and its position there."""

    event: str
    group: int
    position: int
    handler: Table

    def runs(self, ending: str) -> bool:
        """Return whether it runs `beacon-hook`, with a command line that ends in `ending`."""
        pattern = rf"/beacon-hook'? \w+{re.escape(ending)}\Z"
        return re.search(pattern, str(self.handler.get("command"))) is not None

    def trust_key(self, path: Path) -> str:
        """Return the key under which the agent records that the user trusts this hook."""
        event = re.sub(r"(?<!^)(?=[A-Z])", "_", self.event).lower()
        return f"{path}:{event}:{self.group}:{self.position}"


class HooksInstaller(Hooks):
    """Adds, removes and checks the entries that run `beacon-hook`."""

    @property
    def _ending(self) -> str:
        return "".join(f" {word}" for word in self.words) + _ENDING

    def add(self, plan: FileChanges, place: Place) -> None:
        path = place.folder / self.file
        data = plan.settings(path)
        line = _command_line(hook_command(place.runtime.name, *self.words))
        ours = [hook for hook in _hook_entries(data) if hook.runs(self._ending)]
        for hook in ours:
            hook.handler["command"] = line
        if (events := as_table(data.setdefault("hooks", {}))) is None:
            raise cannot_edit(path, '"hooks" is not an object')
        for event in self.events:
            if not isinstance(events.setdefault(event, []), list):
                raise cannot_edit(path, f'"hooks.{event}" is not a list')
            if not any(hook.event == event for hook in ours):
                seconds = _SLOW_TIMEOUT_SECONDS if event in self.slow_events else _TIMEOUT_SECONDS
                handler = {"type": "command", "command": line, "timeout": seconds}
                events[event].append({"hooks": [handler]})
        changed = data != plan.settings(path)
        plan.put(path, self.kind, data)
        if self.trusted_in:
            config = place.user_folder / self.trusted_in
            plan.put(config, self._trust_claim(path), plan.settings(config))
            is_due = changed or not self._are_trusted(plan, place)
            if is_due and _trust_step(place) not in plan.steps:
                plan.steps.append(_trust_step(place))

    def remove(self, plan: FileChanges, place: Place) -> None:
        path = place.folder / self.file
        if not self._may_be_installed_in(plan, path):
            return
        data = plan.settings(path)
        before = list(_hook_entries(data))
        ours = [hook for hook in before if hook.runs(self._ending)]
        for hook in reversed(ours):
            groups = data["hooks"][hook.event]
            del groups[hook.group]["hooks"][hook.position]
            if not groups[hook.group]["hooks"]:
                del groups[hook.group]
        if self.trusted_in:
            config = place.user_folder / self.trusted_in
            self._withdraw_trust(plan, config, path, before, list(_hook_entries(data)))
        plan.take(path, self.kind, data, [("hooks", hook.event) for hook in ours])

    def check(self, plan: FileChanges, place: Place) -> CheckResult:
        # An optional piece that nobody asked for is not broken just because the file is unreadable.
        if self.kind in EXTRAS and not self._may_be_installed_in(plan, place.folder / self.file):
            return "absent", None
        data = plan.settings(place.folder / self.file)
        ours = [hook for hook in _hook_entries(data) if hook.runs(self._ending)]
        if not ours:
            return "absent", None
        for hook in ours:
            if not is_executable(program := _program_in(hook.handler["command"], self._ending)):
                return "broken", f"{program} no longer exists"
        if missing := set(self.events) - {hook.event for hook in ours}:
            return "broken", f"there is no hook for {', '.join(sorted(missing))}"
        if data.get("disableAllHooks") is True:
            return "installed", "disableAllHooks is set, so no hook runs"
        return "installed", None if self._are_trusted(plan, place) else _trust_step(place)

    def _are_trusted(self, plan: FileChanges, place: Place) -> bool:
        if not self.trusted_in:
            return True
        path = place.folder / self.file
        trust = table_at(plan.settings(place.user_folder / self.trusted_in), _TRUST_TABLE) or {}
        return all(
            any(hook.trust_key(name) in trust for name in _spellings_of(path))
            for hook in _hook_entries(plan.settings(path))
            if hook.runs(self._ending)
        )

    def _may_be_installed_in(self, plan: FileChanges, path: Path) -> bool:
        """Return whether the file may hold these hooks, without parsing it."""
        needle = self._ending if self.words else "beacon-hook"
        is_claimed = plan.claimed(path, self.kind) is not None
        return is_claimed or needle.encode() in (plan.read(path) or b"")

    def _trust_claim(self, path: Path) -> str:
        """Return the ledger's name for the trust entries of the hooks in `path`."""
        return " ".join([*self.words, f"trust in {path}"])

    def _withdraw_trust(
        self,
        plan: FileChanges,
        config: Path,
        path: Path,
        before: list[_HookEntry],
        after: list[_HookEntry],
    ) -> None:
        """Remove the trust entries of Beacon's hooks.

        Trust is recorded by a hook's position, so the entries of the user's hooks move up with
        them.
        """
        data = plan.settings(config)
        trust = table_at(data, _TRUST_TABLE) or {}
        for name in _spellings_of(path):
            taken = [(hook, trust.pop(hook.trust_key(name), None)) for hook in before]
            kept = [entry for hook, entry in taken if not hook.runs(self._ending)]
            for hook, entry in zip(after, kept, strict=True):
                if entry is not None:
                    trust[hook.trust_key(name)] = entry
        plan.take(config, self._trust_claim(path), data, [_TRUST_TABLE])


def _spellings_of(path: Path) -> set[Path]:
    return {path, path.parent.resolve() / path.name, path.resolve()}


def _trust_step(place: Place) -> str:
    """Return the instruction that asks the user to trust the hooks."""
    return (
        f"Start `{place.runtime.name}` in a terminal and trust Beacon's hooks when it asks. "
        "Until then it skips them."
    )


def _hook_entries(data: Table) -> Iterator[_HookEntry]:
    for event, groups in (table_at(data, ["hooks"]) or {}).items():
        for at, group in _tables_in(groups):
            for position, handler in _tables_in(group.get("hooks")):
                yield _HookEntry(event, at, position, handler)


def _tables_in(value: object) -> list[tuple[int, Table]]:
    items = cast(list[Any], value) if isinstance(value, list) else []
    return [(at, table) for at, item in enumerate(items) if (table := as_table(item))]


def _command_line(command: Command) -> str:
    variables = (f"{name}={shlex.quote(value)}" for name, value in command.environment.items())
    return " ".join([*variables, shlex.join([command.program, *command.arguments])]) + _ENDING


def _program_in(line: str, ending: str) -> str:
    """Return the program's path from a hook's command line."""
    try:
        *_, program, _runtime = shlex.split(line.removesuffix(ending))
    except ValueError:
        return line
    return program

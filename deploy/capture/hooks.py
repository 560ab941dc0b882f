"""Installs hook entries in the layout that Claude Code and Codex share."""

import shlex
from pathlib import Path

from ...runtimes.base.settings import Hooks, Kind
from ..command import Command, hook_command, is_executable
from .formats import cannot_edit, render
from .hook_entries import HookEntry, delete_entries, hook_entries
from .known_events import KnownEvents
from .piece import EXTRAS, CheckResult, Place
from .plan import FileChanges
from .tables import Table, as_table, table_at

HOOK_ENTRY_KINDS: tuple[Kind, ...] = ("hooks", "auto_handoff")
"""The kinds for which the detail of an installed piece says why the agent does not run it."""
_TIMEOUT_SECONDS = 3
_SLOW_TIMEOUT_SECONDS = 120
# An agent takes exit code 2 as a refusal, and a broken Python exits with just that.
_ENDING = " 2>/dev/null || true"
_TRUST_TABLE = ("hooks", "state")


class HooksInstaller(Hooks):
    """Adds, removes and checks the entries that run `beacon-hook`."""

    @property
    def _ending(self) -> str:
        return "".join(f" {word}" for word in self.words) + _ENDING

    def add(self, plan: FileChanges, place: Place) -> None:
        path = place.folder / self.file
        data = plan.settings(path)
        line = _command_line(hook_command(place.runtime.name, *self.words))
        known = self._known_events(plan, place)
        wanted = known.wanted() if known else self.events
        self._drop(data, [hook for hook in self._ours(data) if hook.event not in wanted])
        if known and (note := known.note()):
            plan.notes.append(note)
        ours = self._ours(data)
        for hook in ours:
            hook.handler["command"] = line
        if (events := as_table(data.setdefault("hooks", {}))) is None:
            raise cannot_edit(path, '"hooks" is not an object')
        for event in wanted:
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
        before = list(hook_entries(data))
        ours = [hook for hook in before if hook.runs(self._ending)]
        delete_entries(data, ours)
        if self.trusted_in:
            config = place.user_folder / self.trusted_in
            self._withdraw_trust(plan, config, path, before, list(hook_entries(data)))
        plan.take(path, self.kind, data, [("hooks", hook.event) for hook in ours])

    def check(self, plan: FileChanges, place: Place) -> CheckResult:
        # An optional piece that nobody asked for is not broken just because the file is unreadable.
        if self.kind in EXTRAS and not self._may_be_installed_in(plan, place.folder / self.file):
            return "absent", None
        data = plan.settings(place.folder / self.file)
        ours = self._ours(data)
        if not ours:
            return "absent", None
        if harm := self.harm(plan, place):
            return "broken", harm
        for hook in ours:
            if not is_executable(program := _program_in(hook.handler["command"], self._ending)):
                return "broken", f"{program} no longer exists"
        known = self._known_events(plan, place)
        essential = known.essential() if known else self.events
        if missing := set(essential) - {hook.event for hook in ours}:
            return "broken", f"there is no hook for {', '.join(sorted(missing))}"
        return "installed", self._why_skipped(plan, place)

    def harm(self, plan: FileChanges, place: Place) -> str | None:
        """Say how Beacon's hooks harm the agent, or return None if they do not."""
        events = self._installed_events(plan, place)
        known = self._known_events(plan, place) if events else None
        return known.harm(events) if known else None

    def remove_harmful(self, plan: FileChanges, place: Place) -> None:
        """Remove Beacon's hooks for the events that the agent may not know, and change no other."""
        if known := self._known_events(plan, place):
            path = place.folder / self.file
            data = plan.settings(path)
            self._drop(data, [hook for hook in self._ours(data) if known.unknown([hook.event])])
            plan.write(path, render(path, plan.read(path), data))

    def update(self, plan: FileChanges, place: Place) -> str | None:
        """Say why installing again would choose other events, or return None if it would not."""
        known = self._known_events(plan, place)
        return known.update(self._installed_events(plan, place)) if known else None

    def _ours(self, data: Table) -> list[HookEntry]:
        return [hook for hook in hook_entries(data) if hook.runs(self._ending)]

    def _installed_events(self, plan: FileChanges, place: Place) -> list[str]:
        path = place.folder / self.file
        ours = self._ours(plan.settings(path)) if self._may_be_installed_in(plan, path) else []
        return list(dict.fromkeys(hook.event for hook in ours))

    def _known_events(self, plan: FileChanges, place: Place) -> KnownEvents | None:
        if not self.history:
            return None
        return KnownEvents(self.history, plan.oldest_copy(place.runtime, self.history), place)

    def _drop(self, data: Table, hooks: list[HookEntry]) -> None:
        """Delete the hooks of an agent that has a history, with the events that are left empty.

        An unknown event does its harm even if its list is empty.
        """
        if self.history:
            delete_entries(data, hooks)
            for event in {hook.event for hook in hooks if not data["hooks"][hook.event]}:
                del data["hooks"][event]

    def _why_skipped(self, plan: FileChanges, place: Place) -> str | None:
        """Say why the agent may not run the installed hooks, or return None if it will."""
        data, known = plan.settings(place.folder / self.file), self._known_events(plan, place)
        if data.get("disableAllHooks") is True:
            return "disableAllHooks is set, so no hook runs. Remove that setting."
        if known and known.is_certain and (harm := known.harm(data["hooks"])):
            return f"{harm}. Beacon did not add that entry: remove it, or upgrade the agent."
        if not self.trusted_in:
            return None
        config = place.user_folder / self.trusted_in
        if (table_at(plan.settings(config), ["features"]) or {}).get("hooks") is False:
            return f"features.hooks is false in {config}, so no hook runs. Remove that setting."
        if any(each.get("enabled") is False for _, each in self._trust_records(plan, place)):
            return f"some of Beacon's hooks have `enabled = false` in {config}. Remove that."
        return None if self._are_trusted(plan, place) else _trust_step(place)

    def _are_trusted(self, plan: FileChanges, place: Place) -> bool:
        """Return whether the user has trusted the hooks as they are now.

        An older version never asks about a recent event, so such a hook may have no record.
        """
        records = self._trust_records(plan, place)
        asked = [hook for hook, _ in records]
        trusted = [hook for hook, each in records if each.get("trusted_hash") == hook.trust_hash()]
        return all(
            hook in trusted or (hook.event in self.recent_events and hook not in asked)
            for hook in self._ours(plan.settings(place.folder / self.file))
        )

    def _trust_records(self, plan: FileChanges, place: Place) -> list[tuple[HookEntry, Table]]:
        """Pair Beacon's hooks with what the agent has recorded about them."""
        path, config = place.folder / self.file, place.user_folder / (self.trusted_in or "")
        trust = table_at(plan.settings(config), _TRUST_TABLE) or {}
        return [
            (hook, record)
            for hook in self._ours(plan.settings(path))
            for name in _spellings_of(path)
            if (record := as_table(trust.get(hook.trust_key(name))))
        ]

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
        before: list[HookEntry],
        after: list[HookEntry],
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

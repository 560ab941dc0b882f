"""Decides which of a script's commands are recorded from its source, so that none counts twice.

Codex may report a script's command in an event of its own, under an id that the script does not
show. That event can come before or after the script's output, so the two are matched by text.
"""

import msgspec

from ....core.model.ids import fingerprint
from ...base.tools import ToolCall
from ..tools import STDIN_TOOL
from .scripts import Script

_MAX_OPEN_SCRIPTS = 8
_MAX_UNREPORTED = 32
_MAX_ITEM_OUTPUTS = 32


class OpenScript(msgspec.Struct, omit_defaults=True):
    """A script that has been called and has not finished."""

    unreported: dict[str, str] = {}
    """The fingerprint of each literal command that no event has reported yet, by its step's id."""
    recorded: bool = False
    """Whether those commands have rows already."""
    has_command_events: bool = False
    has_other_events: bool = False
    cell: str | None = None
    """The id by which `wait` resumes the script."""
    outputs: int = 0
    item_outputs: list[str] = []
    """The fingerprints of the outputs that items reported while the script ran."""

    def only_repeats_items(self, printed: list[str]) -> bool:
        """Return whether the rows of the script's items hold every one of these texts."""
        digests = (fingerprint(text.strip()) for text in printed if text.strip())
        return bool(self.item_outputs) and all(digest in self.item_outputs for digest in digests)


class CodeMode(msgspec.Struct, omit_defaults=True):
    """The open scripts, and the commands that may still get an event."""

    scripts: dict[str, OpenScript] = {}
    unreported: dict[str, str] = {}
    """The commands of finished scripts that have a row but no exit code, as in `OpenScript`."""

    def begin(self, call_id: str, script: Script) -> None:
        commands = {
            step.id: fingerprint(step.command)
            for step in script.steps
            if step.command and step.name != STDIN_TOOL
        }
        self.scripts[call_id] = OpenScript(commands)
        if len(self.scripts) > _MAX_OPEN_SCRIPTS:
            del self.scripts[next(iter(self.scripts))]

    def resumed_by(self, wait: ToolCall) -> str | None:
        """Return the call id of the script that a `wait` call resumes."""
        cell = str(wait.arguments.get("cell_id"))
        return next((key for key in reversed(self.scripts) if self.scripts[key].cell == cell), None)

    def expect_event(self, step: ToolCall) -> None:
        """Remember a step that has a row, so that a later event completes that row."""
        self.unreported[step.id] = fingerprint(step.command or "")
        if len(self.unreported) > _MAX_UNREPORTED:
            del self.unreported[next(iter(self.unreported))]

    def on_command_event(self, command: str) -> str | None:
        """Return the id of the row that this command has already, if it has one."""
        digest = fingerprint(command)
        for script in reversed(self.scripts.values()):
            if key := _pop_step(script.unreported, digest):
                script.has_command_events = True
                return key if script.recorded else None
        if key := _pop_step(self.unreported, digest):
            return key
        for script in self.scripts.values():
            script.has_command_events = True
        return None

    def on_item_output(self, output: str) -> None:
        """Note an output that an item's row holds, which a script may print again."""
        for script in self.scripts.values():
            earlier = script.item_outputs[-_MAX_ITEM_OUTPUTS:]
            script.item_outputs = [*earlier, fingerprint(output.strip())]

    def on_other_event(self) -> None:
        for script in self.scripts.values():
            script.has_other_events = True


def _pop_step(commands: dict[str, str], digest: str) -> str | None:
    """Remove a command with this fingerprint, and return the id of its step."""
    key = next((step for step, value in commands.items() if value == digest), None)
    commands.pop(key or "", None)
    return key

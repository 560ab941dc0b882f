"""Work out what a tool call does, whatever the runtime calls the tool and its arguments."""

import re
import shlex
from typing import Any, Literal, NamedTuple

import msgspec

from ...core.model.decoding import Json, as_list, as_object, as_text

Kind = Literal["command", "read", "write", "edit", "patch", "todos", "mcp", "other"]

_NAMES: dict[Kind, str] = {
    "command": """bash powershell shell shell_command exec_command local_shell container.exec
        run_shell_command execute_command run_terminal_cmd terminal""",
    "read": "read notebookread view_image view read_file readfile",
    "write": "write write_file write_to_file create",
    "edit": "edit multiedit notebookedit replace replace_in_file str_replace strreplace",
    "patch": "apply_patch applypatch",
    "todos": "todowrite todo_write write_todos update_plan",
}
_KIND_OF: dict[str, Kind] = {name: kind for kind in _NAMES for name in _NAMES[kind].split()}

_COMMAND_KEYS = ("command", "cmd")
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path", "absolute_path", "target_file")
_OLD_KEYS = ("old_string", "oldString", "old_str", "old_text", "oldText")
_NEW_KEYS = (
    *("new_string", "newString", "new_str", "new_text", "newText", "new_source"),
    *("content", "contents", "file_text"),
)
_PATCH_KEYS = ("input", "patch", "patchText")
_PATCH_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+?)\r?$", re.MULTILINE)
_PATCH_MOVE = re.compile(r"\n\*\*\* Move to: (.+)")

OPERATIONS = {"add": "create", "update": "modify", "delete": "delete"}


class FileChange(NamedTuple):
    """The creation, modification or deletion of one file."""

    path: str
    operation: str
    diff: str | None = None

    def moved_to(self, destination: str | None) -> list["FileChange"]:
        """Return this change, or a deletion and a creation if the file was also moved."""
        if not destination:
            return [self]
        return [FileChange(self.path, "delete"), FileChange(destination, "create", self.diff)]


class ToolCall(msgspec.Struct, gc=False):
    """A call to a tool, with its command, path or MCP server taken out of the arguments."""

    id: str
    name: str
    kind: Kind
    arguments: Json
    command: str | None = None
    path: str | None = None
    mcp_server: str | None = None
    mcp_tool: str | None = None

    def changes(self) -> list[FileChange]:
        """Return what the call does to files, if it succeeds."""
        if self.kind == "patch":
            return patch_changes(_first_text(self.arguments, _PATCH_KEYS) or "")
        if self.kind == "command" and (self.command or "").startswith("apply_patch"):
            return patch_changes(self.command or "")
        if self.kind not in ("write", "edit") or not self.path:
            return []
        edits = [as_object(edit) for edit in as_list(self.arguments.get("edits"))]
        diff = "\n".join(
            diff_of(_first_text(edit, _OLD_KEYS), _first_text(edit, _NEW_KEYS))
            for edit in edits or [self.arguments]
        )
        return [FileChange(self.path, "create" if self.kind == "write" else "modify", diff)]


def tool_call(call_id: str, name: str, given: Any) -> ToolCall:
    """Build a `ToolCall`, and infer its kind from the tool's name."""
    arguments = as_object(given) or ({"input": given} if given and given != "{}" else {})
    if name.startswith("mcp__"):
        server, _, tool = name.removeprefix("mcp__").partition("__")
        return ToolCall(call_id, name, "mcp", arguments, mcp_server=server, mcp_tool=tool)
    call = ToolCall(call_id, name, _KIND_OF.get(name.lower(), "other"), arguments)
    if call.kind == "command":
        call.command = command_text(next(filter(None, map(arguments.get, _COMMAND_KEYS)), None))
    elif call.kind in ("read", "write", "edit"):
        call.path = _first_text(arguments, _PATH_KEYS)
    return call


def user_shell(call_id: str, command: object) -> ToolCall:
    """Return the call for a command that the person typed, and not the model."""
    arguments = {"command": command}
    return ToolCall(call_id, "user_shell", "command", arguments, command=command_text(command))


def command_text(command: object) -> str | None:
    """Return a command line, given a string or an argv. `[shell, -lc, text]` gives `text`."""
    if isinstance(command, str):
        return command or None
    words = [str(word) for word in as_list(command)]
    if len(words) >= 3 and words[-2].lower() in ("-lc", "-c", "-command"):
        if words[0].lower().removesuffix(".exe").endswith(("sh", "powershell")):
            return words[-1]
    elif words[:1] == ["apply_patch"]:
        return "\n".join(words)
    return shlex.join(words) or None


def diff_of(old: str | None, new: str | None) -> str:
    """Return the old lines with `-` in front of each, and then the new lines with `+`."""
    sides = ((sign, text.removesuffix("\n")) for sign, text in (("-", old), ("+", new)) if text)
    return "\n".join(sign + text.replace("\n", f"\n{sign}") for sign, text in sides)


def patch_changes(patch: str) -> list[FileChange]:
    """Return the changes that an `apply_patch` document makes."""
    parts = _PATCH_HEADER.split(patch.rpartition("*** End Patch")[0] or patch)
    changes: list[FileChange] = []
    for verb, path, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        move = _PATCH_MOVE.match(body)
        diff = body[move.end() if move else 0 :].strip("\n")
        change = FileChange(path.strip(), OPERATIONS[verb.lower()], diff or None)
        changes += change.moved_to(move and move[1].strip())
    return changes


def _first_text(arguments: Json, keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if text := as_text(arguments.get(key)):
            return text
    return None

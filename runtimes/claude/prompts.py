"""Separates what a person asked Claude Code from the text that programs send as the user.

The transcript reader, the hook mapper and the OTLP mapper all decide with `request_in`.
"""

import re
from typing import NamedTuple

from ...core.model.event import PromptKind
from ...core.regex import lazy_regex

SUMMARY_OPENING = "This session is being continued from a previous conversation"

_CONTEXT_TAGS = """system-reminder system_instruction system-instruction local-command-caveat
    ide_opened_file ide_selection ide_diagnostics user-prompt-submit-hook session-start-hook"""
_CONTEXT_TAG = "|".join(_CONTEXT_TAGS.split())
# A person who quotes a notice goes on with their sentence, as in "[SYSTEM] lines are not parsed".
_NOT_QUOTED = r"(?! [a-z])"
_INTERRUPTION = rf"\[Request interrupted[^\]\n]*\]{_NOT_QUOTED}"
_LEADING_CONTEXT = lazy_regex(
    rf"\s*(?:<({_CONTEXT_TAG})(?: [^<>]*)?>.*?</\1>|{_INTERRUPTION})\s*", re.S
)
_CLOSING_TAG = lazy_regex(rf"</({_CONTEXT_TAG})>\Z")
_MAX_TAG_LENGTH = 40

_INJECTED_TAGS = """task-notification agent-notification bash-notification teammate-message
    agent-message cross-session-[a-z-]+ local-command-[a-z]+ bash-input bash-stdout bash-stderr
    scheduled-task tick ci-monitor-event side-sessions-event github-webhook-activity
    fork-boilerplate forked-skill-launch remote-review-progress post-tool-use-hook"""
_INJECTED_OPENINGS = (
    rf"<(?P<tag>{'|'.join(_INJECTED_TAGS.split())})(?:\s|>(?! \w)|>(?s:.*)</(?P=tag)>)",
    r"<channel source=|<<autonomous-loop|# Autonomous loop (?:check|tick)",
    rf"\[SYSTEM\]{_NOT_QUOTED}",
    r"\[(?:SYSTEM NOTIFICATION|SCHEDULED TASK|SUGGESTION MODE|Cross-session )",
    r"\[Your previous response (?:had|reached)",
    r"(?:Another Claude session|A peer session|The coordinator|The \S+ plugin) sent a message"
    r"(?: while you were working)?:",
    r"A message arrived from \S+(?: while you were working)?:\n",
    r"Activity was observed in the bound conversation|A background agent completed a task:",
    r'Background agent "[^\n]*" was stopped|\d+ background agents were stopped',
    r"Operation stopped by hook(?::|\.?\s*\Z)|\w+ operation blocked by hook:",
    r"(?:Stop|SubagentStop|TeammateIdle|Task(?:Created|Completed)|(?:Pre|Post)ToolUse)(?::\S+)?"
    r" hook (?:feedback:|blocking error(?::| from))",
    r"A session-scoped Stop hook is now active|Goal check-in: (?:«|[^\n]* is still active)",
    r"Caveat: The messages below were generated|Base directory for this skill:",
    r'\{"task_id":"\w+",[^\n]*"task_type":"\w+"\}\s*\Z',
    r"Unknown (?:slash command|skill): \S+\s*\Z",
    r"(?:Warmup|Tool loaded\.|\[Image: (?:source:|original) [^\n]*\])\s*\Z",
    SUMMARY_OPENING,
)
_INJECTED = lazy_regex("|".join(_INJECTED_OPENINGS))

_BUILT_IN_COMMANDS = frozenset(
    """add-dir advisor agents allowed-tools autocompact bashes branch btw bug chrome clear color
    compact config context continue copy cost desktop diff doctor effort exit export extra-usage
    fast feedback focus fork goal heapdump help hooks ide install-github-app install-slack-app
    keybindings list-agents login logout mcp memory migrate-installer mobile model new output-style
    passes permissions plan plugin plugins privacy-settings quit rate-limit-options rc recap
    release-notes reload-plugins reload-skills remote-control remote-env rename reset resume rewind
    sandbox settings skills stats status stickers tag tasks teleport terminal-setup theme todos tui
    upgrade usage vim voice""".split()  # noqa: SIM905
)
"""Commands that Claude Code handles itself. /init, /review and /loop are prompts for the model."""
_BUILT_INS_WITH_A_REQUEST = ("btw", "goal", "plan")
_SUBCOMMANDS = ("", "open", "clear", "stop", "off", "reset", "none", "cancel")
_BUILT_IN_ARGUMENTS = {
    "add-dir": r"\S*[/\\.~]\S*",
    "advisor": r"(?:default|best|off|opus|sonnet|haiku|claude)\S*|\S*[a-z][-.]?\d\S*",
    "autocompact fast focus sandbox voice": r"on|off|auto|hold|tap|\d+[km]?",
    "branch fork rename resume tag teleport": r"\w+(?:[-_]\w+)+",
    "color": r"default|red|blue|green|yellow|purple|orange|pink|cyan",
    "compact model": r"(?s:.*)",
    "config settings": r"\S+=\S+",
    "context copy": r"all|\d",
    "effort": r"low|medium|high|xhigh|max|auto",
    "export": r"\S+\.\w+",
    "btw goal plan": "|".join(_SUBCOMMANDS),
    "mcp": r"(?:enable|disable|reconnect)(?: \S+)?",
    "output-style theme tui": r"(?i:default|explanatory|learning|fullscreen|(?:dark|light)\S*)",
    "plugin plugins": r"(?:(?:un)?install|enable|disable|update|list|marketplace \w+)(?: \S+)?",
}
"""The arguments that built-in commands take. The commands that are not listed take none."""
_ROOT_FOLDERS = frozenset(
    """Applications Library System Users Volumes bin boot etc home lib media mnt opt private proc
    root sbin srv sys tmp usr var""".split()  # noqa: SIM905
)
"""A prompt that begins with one of these, as "/tmp is full" does, names a path."""
_SLASH_COMMAND = lazy_regex(r"/([\w:-]+(?:\.[\w:-]+)*)(?:\s+|\Z)")


class Request(NamedTuple):
    """The text of a prompt, and how the person gave it."""

    text: str
    kind: PromptKind = "typed"


def request_in(
    message: str, *, was_typed: bool = False, is_command: bool | None = None
) -> Request | None:
    """Return what a person asked in a user message, or None if a program wrote all of it.

    `was_typed` says that Claude Code saw it typed, so it may begin as injected text does.
    `is_command` says whether a leading `/name` is a command, where the caller knows that.
    """
    text = without_context(message)
    opening = text.lstrip()
    if opening.startswith(("<command-name>", "<command-message>")) and "</command-" in opening:
        return _tagged_command(opening)
    if not opening or (not was_typed and _INJECTED.match(opening)):
        return None
    command = _SLASH_COMMAND.match(text)
    if not command or command[1] in _ROOT_FOLDERS or is_command is False:
        return Request(text)
    name, arguments = command[1], text[command.end() :].strip()
    if not _is_only_built_in(name, arguments):
        return _command(name, arguments)
    # "/login is broken" is about a route. Losing it would be worse than keeping a built-in command.
    return None if is_command or _arguments_fit(name, arguments) else Request(text)


def is_interruption(message: str) -> bool:
    """Return whether the message is Claude Code's notice that a person stopped the turn."""
    return bool(re.match(_INTERRUPTION, message))


def without_context(text: str) -> str:
    """Remove the reminders and the editor's state from before and after a message."""
    start, end = 0, len(text.rstrip())
    while found := _LEADING_CONTEXT.match(text, start):
        start = found.end()
    kept_end = len(text)
    while found := _CLOSING_TAG.search(text, max(start, end - _MAX_TAG_LENGTH), end):
        end = text.rfind(f"<{found[1]}>", start, end)
        # A tag that a person quotes is part of their sentence, and on its line.
        if end < 0 or (
            text[max(start, end - 1) : end] == " " and "\n" not in text[end : found.end()]
        ):
            break
        while end > start and text[end - 1].isspace():
            end -= 1
        kept_end = end
    return text[start:kept_end]


def text_in_tag(text: str, tag: str) -> str:
    """Return what lies between the first opening tag and the last closing one."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]


def _tagged_command(text: str) -> Request | None:
    """Read a command in the form that a transcript stores it in."""
    heading, arguments = (
        text.partition("<command-args>")[0],
        text_in_tag(text, "command-args").strip(),
    )
    name = text_in_tag(heading, "command-name").strip().removeprefix("/")
    was_chosen_by_the_model = "<skill-format>" in heading or '" skill is ' in heading
    if not _SLASH_COMMAND.fullmatch(f"/{name}") or was_chosen_by_the_model:
        return None
    # Only a command that expands to a prompt has its message first, whatever it is named.
    if text.startswith("<command-message>"):
        return _command(name, arguments)
    # Claude Code indents the tags of the commands that it handles itself, also of newer ones.
    is_newer_built_in = " <command-message>" in heading and not arguments and ":" not in name
    if is_newer_built_in or _is_only_built_in(name, arguments):
        return None
    return _command(name, arguments)


def _is_only_built_in(name: str, arguments: str) -> bool:
    """Return whether Claude Code handles the command itself, with no request for the model."""
    has_request = name in _BUILT_INS_WITH_A_REQUEST and arguments not in _SUBCOMMANDS
    return name in _BUILT_IN_COMMANDS and not has_request


def _arguments_fit(name: str, arguments: str) -> bool:
    """Return whether the built-in command stands alone, or has arguments that it takes."""
    forms = (form for names, form in _BUILT_IN_ARGUMENTS.items() if name in names.split())
    return not arguments or any(re.fullmatch(form, arguments) for form in forms)


def _command(name: str, arguments: str) -> Request:
    return Request(f"/{name} {arguments}".rstrip(), "command")

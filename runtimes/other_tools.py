"""Recognises the handoffs that other tools write, which name the session that they come from.

Observer and cli-continues give the next agent a document, as its prompt or as a file to read.
opencode-handoff writes a prompt. Only the first handoff in a text counts, because a handoff quotes
its source's prompts, and one of those may be an earlier handoff.
"""

import posixpath
import re

from ..core.model.event import COMMAND, PROMPT, READ, Event, SessionKey
from .names import harness_name

_CONTINUES_FILE = ".continues-handoff.md"
_OBSERVER_FILE = "HANDOFF-"
_FILE_NAME = re.compile(r"\.continues-handoff\.md|HANDOFF-\w{1,64}\.md")
_WORD_BREAK = re.compile(r"""[\s"'`;|&<>()]+""")
_SEARCHES = frozenset(("grep", "egrep", "rg", "ag", "Select-String"))

# The patterns run only on this much text, however long the prompt or the result is.
_HEAD = 4096
_MAX_LEAD_IN = 500

_ID = r"(?P<id>\w[\w.:@-]{0,199})"
_TOOL = r"(?P<tool>\w[\w .-]{0,39})"
_OBSERVER_MARK = "<!-- superbased-handoff "
_OBSERVER = re.compile(
    rf"^{_OBSERVER_MARK}\w+ -->\n(?:.*\n){{0,10}}?- Source session: `{_ID}` \({_TOOL}[,)]", re.M
)
_CONTINUES_TITLE = "# Session Handoff Context"
_CONTINUES = re.compile(
    rf"^{_CONTINUES_TITLE}\n(?:.*\n){{0,10}}?"
    rf"\| \*\*Source\*\* \| {_TOOL} \|\n\| \*\*Session ID\*\* \| `{_ID}` \|",
    re.M,
)
_CONTINUES_INTRODUCTION = "I'm continuing a coding session from **"
_CONTINUES_SHORT = re.compile(
    rf"^Picking up a coding session from \*\*{_TOOL}\*\*\. The full context is in `\.continues-"
    r"(?:(?:.*\n){1,10}?\| Original session file \| `(?P<path>.+)` \|)?",
    re.M,
)
_OPENCODE = re.compile(r"^Continuing work from session (?P<id>ses_\w{1,100})\.(?:\s|\Z)", re.M)
_SIGN = re.compile(r"superbased-handoff|Session Handoff|Picking up a coding|Continuing work from")

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LINE_NUMBER = re.compile(r"^ *L?\d+(?:\t|→|: ?| ?\| ?|$)", re.M)
_TASKS = {
    _OBSERVER: re.compile(r"^## Mission\b.*\n\n((?:>.*\n?)+)", re.M),
    _CONTINUES: re.compile(r"^## Summary\n\n(> .*)", re.M),
    _CONTINUES_SHORT: re.compile(r"^\| Last task \| (.*) \|", re.M),
    _OPENCODE: re.compile(r"^Continuing work from session .*\n+(?:@.*\n+)?((?s:.*))", re.M),
}

# These are the names that `harness_name` does not know, or takes for another agent's.
_CONTINUES_NAMES = {
    "Cursor AI": "cursor",
    "Factory Droid": "droid",
    "Amp CLI": "amp",
    "Kiro IDE": "kiro",
    "Crush CLI": "crush",
    "Roo Code": "roo",
}
_OBSERVER_NAMES = {"copilot": "vscode_copilot"}


def sources_in(event: Event) -> list[SessionKey]:
    """Return the sessions that another tool's handoff names in a prompt or in a tool's result."""
    source = None
    if event.action == PROMPT:
        source = source_of_prompt(event.prompt_text or "", event.harness)
    elif event.action in (READ, COMMAND) and _names_handoff_file(event):
        found = _handoff_in_result(event.output or "")
        source = found and _source_of(found, event.harness)
    return [source] if source else []


def source_of_prompt(prompt: str, harness: str) -> SessionKey | None:
    """Return the session that another tool's handoff names in a prompt given to this runtime."""
    found = _handoff_in_prompt(prompt)
    return found and _source_of(found, harness)


def task_in(prompt: str) -> str | None:
    """Return the task that another tool's handoff states, or None if the prompt gives none."""
    handoff = _handoff_in_prompt(prompt)
    found = handoff and _TASKS[handoff.re].search(handoff.string, handoff.start())
    task = re.sub(r"(?m)^> ?", "", found[1]).strip() if found else ""
    # The source's first prompt may have been a handoff too, cut off before its own task.
    is_handoff = task.startswith(_CONTINUES_INTRODUCTION) or _SIGN.search(task, 0, 100)
    return None if is_handoff else task or None


def _handoff_in_prompt(prompt: str) -> re.Match[str] | None:
    """Find the handoff that a prompt opens with, perhaps after a few words of the person's."""
    if not _SIGN.search(prompt, 0, _HEAD):
        return None
    head = _plain(prompt[:_HEAD]).lstrip()
    matches = filter(None, (pattern.search(head) for pattern in _TASKS))
    found = min(matches, key=re.Match[str].start, default=None)
    if found is None or head.startswith(_CONTINUES_INTRODUCTION):
        return found
    # A handoff that is far down or in a code block is an example, as in a tool's manual.
    lead_in = head[: found.start()]
    return None if len(lead_in) > _MAX_LEAD_IN or "```" in lead_in else found


def _names_handoff_file(event: Event) -> bool:
    """Return whether a call names a handoff file in the session's folder, or in one above it.

    Both tools write theirs there. One that lies elsewhere is a fixture, or another project's.
    """
    named = event.command or event.file_path or ""
    if _CONTINUES_FILE not in named and _OBSERVER_FILE not in named:
        return False
    directory = (event.directory or "").replace("\\", "/")
    for path in _words_outside_searches(named) if event.command else [named]:
        folder, name = posixpath.split(path.replace("\\", "/"))
        if _FILE_NAME.fullmatch(name):
            # A command's words are split at spaces, which the directory may have too.
            if folder in ("", ".") or (event.command and f"{directory}/{name}" in named):
                return True
            whole = posixpath.normpath(posixpath.join(directory, folder))
            if any(f"{directory}/".startswith(f"{each}/") for each in (folder, whole)):
                return True
    return False


def _words_outside_searches(command: str) -> list[str]:
    pipelines = map(_WORD_BREAK.split, re.split(r"[;&\n]", command))
    return [word for words in pipelines if _SEARCHES.isdisjoint(words) for word in words]


def _handoff_in_result(output: str) -> re.Match[str] | None:
    """Find the first handoff in a file's text, whose lines the agent's tool may have numbered."""
    starts = [at for mark in (_OBSERVER_MARK, _CONTINUES_TITLE) if (at := output.find(mark)) >= 0]
    if not starts:
        return None
    start = min(starts)
    head = _LINE_NUMBER.sub("", _plain(output[start : start + _HEAD]))
    return _OBSERVER.match(head) or _CONTINUES.match(head)


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _source_of(handoff: re.Match[str], own_harness: str) -> SessionKey | None:
    if handoff.re is _OPENCODE:
        # Kilo is a fork of OpenCode, and runs its plugins.
        return "kilo" if own_harness == "kilo" else "opencode", handoff["id"]
    names = _OBSERVER_NAMES if handoff.re is _OBSERVER else _CONTINUES_NAMES
    harness = harness_name(names.get(handoff["tool"], handoff["tool"]))
    if handoff.re is not _CONTINUES_SHORT:
        return harness, handoff["id"]
    # Not every agent has the id in its file's name. Reading the handoff file then gives the link.
    named = _UUID.search(re.split(r"[/\\]", handoff["path"] or "")[-1])
    return (harness, named[0]) if named else None

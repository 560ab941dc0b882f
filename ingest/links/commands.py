"""Infers a link from a command with which one agent started another, as with `codex exec`."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property

import msgspec
from msgspec.structs import replace

from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from ...core.regex import lazy_regex
from ...runtimes.registry import BY_HARNESS, RUNTIMES
from ...store.events import column_by_id
from ...store.link_claims import Claim
from ...store.paging import pages_of
from .archive import IN_SPAN, MAX_PROMPT_DELAY, Archive
from .words import words_of

_SOON = timedelta(minutes=1)
_SLACK = timedelta(seconds=3)
"""A runtime may report a command's result a moment before the command has ended."""
_MAX_RUN_TIME = timedelta(hours=1)
_MAX_COMMANDS_TRIED = 200
_WORDS_COMPARED = 12
_AGENTS = "|".join(runtime.name for runtime in RUNTIMES)
_STARTS_AN_AGENT = lazy_regex(
    rf"(?<![\w.-])({_AGENTS})(?: [^\s;&|]+){{0,12}}? (?:exec|e|review|run|-p|--print|--prompt)\s"
)
_ASKS_FOR_HELP = lazy_regex(r" (?:--help|--version)\b")
_QUOTED_WORDS = lazy_regex(r"""(?s)<<-? ?['"]?(\w+).*?(?:\n *\1\b|\Z)|"[^"]*"|'[^']*'""")
_SEPARATOR = lazy_regex(r"[;&|()`\n]")
_NAMES_AN_AGENT = lazy_regex(rf"(?<![a-z])(?:{_AGENTS}|review|delegate)(?![a-z])")
_RUNNERS = frozenset(("node", "npx", "bun", "python", "python3", "bash", "sh", "make", "just"))
_TEXT = "coalesce(command, concat_ws(' ', mcp_server, tool_input))"


class _Command(msgspec.Struct, dict=True):
    """A shell command, or a call to an MCP server, that some session made."""

    event_id: str
    session: SessionKey
    started_at: datetime
    ended_at: datetime | None
    directory: str | None
    text: str = ""

    @cached_property
    def words(self) -> str:
        return f" {' '.join(words_of(self.text))} "

    @cached_property
    def code(self) -> str:
        """The command without its here-documents, and without quoted text that has spaces."""
        return _QUOTED_WORDS.sub(
            lambda found: "-" if found[1] or " " in found[0] else found[0][1:-1], self.text
        )

    @cached_property
    def agents_started(self) -> set[str]:
        """The agents that it runs without a terminal, by their names on the command line."""
        return set(_STARTS_AN_AGENT.findall(f"{self.code} "))

    @cached_property
    def is_wrapper(self) -> bool:
        """Whether it runs a program, script or subcommand whose name says that it runs agents."""
        for words in filter(None, map(str.split, _SEPARATOR.split(self.code))):
            program, argument, *_ = [word.rpartition("/")[2] for word in (*words[:2], "")]
            name = argument if program in _RUNNERS else program
            if _NAMES_AN_AGENT.search(name) or argument in ("review", "delegate"):
                return True
        return False

    def is_running_at(self, time: datetime) -> bool:
        return not self.ended_at or time <= self.ended_at + _SLACK

    def is_in(self, folder: str | None) -> bool:
        return bool(folder and (folder == self.directory or folder in self.text))


def delegations(archive: Archive) -> Iterator[Claim]:
    """Yield a claim for each session whose start is explained by one other session's command."""
    # `codex exec review` does its work in a subagent, which stands in if its parent is not stored.
    starts = [
        start
        for start in archive.starts
        if not archive.is_subagent(start.session)
        or (_is_headless(start) and not archive.has_owner(start.session))
    ]
    commands = _commands_before(archive, starts) if starts else []
    if not commands:
        return
    times = [command.started_at for command in commands]
    first_prompts = {prompt.session: prompt for prompt in reversed(archive.early_prompts)}
    cases: list[tuple[Event, list[_Command]]] = []
    for start in starts:
        last = bisect_right(times, start.timestamp)
        first = max(bisect_left(times, start.timestamp - _MAX_RUN_TIME), last - _MAX_COMMANDS_TRIED)
        possible = [
            command
            for command in commands[first:last]
            if command.is_running_at(start.timestamp - _SOON)
            and not archive.are_related(command.session, start.session)
        ]
        if possible:
            cases.append((start, possible))
    for start, possible in _with_text(archive, cases):
        opening = _opening_words(start, first_prompts.get(start.session))
        found = [each for each in possible if _holds_prompt(each, start, opening)]
        found = found or [each for each in possible if _fits_by_time(each, start)]
        if len(sources := {archive.owner(command.session) for command in found}) == 1:
            yield Claim.at(start, sources.pop(), "command", "delegation")


def _with_text(
    archive: Archive, cases: list[tuple[Event, list[_Command]]]
) -> Iterator[tuple[Event, list[_Command]]]:
    """Yield each start with copies of its commands that have their text, a page at a time."""
    database = archive.database
    for page in pages_of(database, cases, lambda case: [c.event_id for c in case[1]], [_TEXT]):
        bare = {command.event_id: command for _, commands in page for command in commands}
        texts = column_by_id(database, _TEXT, bare)
        whole = {key: replace(command, text=texts[key]) for key, command in bare.items()}
        for start, commands in page:
            yield start, [whole[command.event_id] for command in commands]


def _is_headless(start: Event) -> bool:
    return bool((start.attributes or {}).get(ev.HEADLESS))


def _agent_of(start: Event) -> str:
    return BY_HARNESS[start.harness].name if start.harness in BY_HARNESS else start.harness


def _opening_words(start: Event, prompt: Event | None) -> str:
    if not prompt or prompt.timestamp - start.timestamp > MAX_PROMPT_DELAY:
        return ""
    words = words_of(prompt.prompt_text or "")[:_WORDS_COMPARED]
    return f" {' '.join(words)} " if len(words) >= 3 else ""


def _holds_prompt(command: _Command, start: Event, opening: str) -> bool:
    """Return whether the command holds the session's prompt, and can have started its agent."""
    if not opening or opening not in command.words:
        return False
    is_named = f" {_agent_of(start)} " in command.words
    if _is_headless(start):
        return is_named or command.is_running_at(start.timestamp)
    is_direct = _agent_of(start) in command.agents_started
    if is_direct and ev.HEADLESS not in (start.attributes or {}):
        return True
    return (is_direct or (is_named and command.is_wrapper)) and command.is_in(start.directory)


def _fits_by_time(command: _Command, start: Event) -> bool:
    """Return whether the command ran an agent in the session's folder just as the session began."""
    if not (_is_headless(start) and command.is_in(start.directory)):
        return False
    if _ASKS_FOR_HELP.search(command.code):
        return False
    is_soon = start.timestamp - command.started_at <= _SOON
    is_running = command.is_running_at(start.timestamp)
    if command.agents_started:
        return _agent_of(start) in command.agents_started and (is_soon or is_running)
    return is_soon and is_running and command.is_wrapper


def _commands_before(archive: Archive, starts: list[Event]) -> list[_Command]:
    """Return the commands that can have started these sessions, oldest first, without text."""
    rows = archive.database.run(
        f"""WITH calls AS MATERIALIZED (
            SELECT harness, session_id, call_id, timestamp, directory, event_id FROM facts
            WHERE action = '{ev.INVOKED}' AND {IN_SPAN}
                AND (command IS NOT NULL OR regexp_matches(mcp_server, $agents))
                AND ($any_command OR regexp_matches(command, $agents) OR command IS NULL)
        ), results AS (
            SELECT harness, session_id, call_id, max(timestamp) AS ended_at FROM facts
            WHERE action IN ('{ev.COMMAND}', '{ev.MCP}', '{ev.FAILED}') AND timestamp >= $since
                AND call_id IN (SELECT call_id FROM calls)
            GROUP BY ALL
        )
        SELECT event_id::VARCHAR, harness, session_id, timestamp, ended_at, directory
        FROM calls LEFT JOIN results USING (harness, session_id, call_id)
        ORDER BY timestamp, session_id, call_id""",
        since=starts[0].timestamp - _MAX_RUN_TIME,
        until=starts[-1].timestamp + _SOON,
        agents=rf"\b(?:{_AGENTS})\b",
        any_command=any(map(_is_headless, starts)),
    )
    return [_Command(key, (harness, session_id), *rest) for key, harness, session_id, *rest in rows]

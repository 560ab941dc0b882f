"""Turns the messages, tool calls and items of a rollout into events."""

import re

import msgspec

from ....core.model import event as ev
from ....core.model.decoding import Json, as_list, as_object, as_text, decode, text_of
from ....core.model.ids import fingerprint
from ...base.jsonl import Log, LogState
from ...base.recorder import Context
from ...base.tools import tool_call
from ..prompts import request_in, skill_loaded_by
from .calls import Calls
from .items import REPORTED_ELSEWHERE, command_in, record_command, record_tool_item
from .message_keys import MessageKeys
from .records import Line, Payload
from .turns import Turns
from .usage import UsageCounter
from .user_messages import Prompts

POSITIONS_PER_ORDINAL = 1000

_SHORTEST_LINE = 64
_IMPORT_NOTICE = "<EXTERNAL SESSION IMPORTED>"
_REFUSED_BY_USER = re.compile(rb'rejected by user[\\"]')
_MAX_REFUSAL_LENGTH = 4096
_SKILL_PROMPT = "skill prompt"
_BARE_DIRECTORY = re.compile(r"<cwd>((?:(?!<cwd>).)+?)</cwd>|Current working directory: (.+)")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_OTHER_ITEMS = (
    *("message", "reasoning", "web_search_call", "additional_tools", "ghost_snapshot"),
    *("compaction", "tool_search_call", "tool_search_output", "image_generation_call"),
    *("configuration_update", "context_compaction", "compaction_trigger", "other"),
)


class State(LogState, kw_only=True, omit_defaults=True):
    """The reader's state, which is saved in the rollout's cursor."""

    has_header: bool = False
    is_paginated: bool = False
    is_subagent: bool = False
    parent: str | None = None
    first_own_ordinal: int = 0
    copied: int | None = None
    """How far an unmarked copy has got in the parent's history, or None outside such a copy."""
    in_copied_turn: bool = False
    is_importing: bool = False
    """Whether the current turn was imported from another agent's session."""
    has_imported: bool = False
    taken_over_at: tuple[Context, int] | None = None
    """The context and position of the first prompt that came after the imported turns."""
    has_answered: bool = False
    end: int = 0
    """The position after the highest ordinal, if the records have ordinals."""
    search: tuple[str, str, str] | None = None
    """The last web search: its record's type, a fingerprint of its action, and its key."""
    prompts: Prompts = msgspec.field(default_factory=Prompts)
    turns: Turns = msgspec.field(default_factory=Turns)
    calls: Calls = msgspec.field(default_factory=Calls)
    usage: UsageCounter = msgspec.field(default_factory=UsageCounter, name="meter")
    message_keys: MessageKeys = msgspec.field(default_factory=MessageKeys, name="echoes")


class Conversation(Log[Line, State]):
    """The part of the reader that is given only the session's own records."""

    record_type = Line
    state_type = State

    def _describe_session(self, repository: str | None = None) -> None:
        relation = "subagent" if self.state.is_subagent else "fork"
        self.out.describe(parent=self.state.parent, relation=relation, repository=repository)

    def _set_directory(self, directory: str | None) -> None:
        """Set the session's directory, if it has none yet."""
        if directory and not self.state.context.directory:
            self.state.context.directory = directory
            self._describe_session()

    def _on_message_event(self, action: str, text: str, carrier: str = "event") -> None:
        """Record a message that came as an event."""
        if text:
            self._record_message(
                action, self.state.message_keys.key_for_event(action, text, carrier), text
            )

    def _on_message_item(self, action: str, text: str) -> None:
        """Record a message that came as a model item, unless events carry such messages."""
        if text and (key := self.state.message_keys.key_for_item(action, text)):
            self._record_message(action, key, text)

    def _record_message(self, action: str, key: str, text: str) -> None:
        state, turn_id = self.state, self.state.context.turn_id
        if action != ev.PROMPT:
            self._model_answered()
            if text != _IMPORT_NOTICE:
                self.out.say(action, key, text)
            return
        # Hooks and OTLP know a prompt by its turn, which a second prompt can join.
        opens_turn = state.turns.note_prompt(key, turn_id, self.out.position)
        joins_turn = state.turns.is_running and not opens_turn
        shared = turn_id if opens_turn else None
        state.prompts.on_message(self.out, key, shared, joins_turn=joins_turn)
        state.prompts.record_last(self.out, text, [])

    def _model_answered(self) -> None:
        self.state.has_answered = True
        self.state.prompts.was_refused = False
        self.state.message_keys.model_answered()

    def _note_skills(self, record: Line, text: str, skills: list[str]) -> None:
        """Hold a prompt that may call a skill, since only a later line can show that it does."""
        self.release(_SKILL_PROMPT)
        if skills:
            self.state.prompts.record_last(self.out, text, skills)
        elif "$" in text:
            self.hold(_SKILL_PROMPT, record)

    def _load_skills(self, message: Payload) -> None:
        """Record the held prompt again as a command, if this message loads its skill."""
        skills = list(filter(None, map(skill_loaded_by, message.texts())))
        if skills and any(f"${skill}" in self._held_prompt() for skill in skills):
            self.state.prompts.record_last(self.out, self._held_prompt(), skills)
            self.release(_SKILL_PROMPT)

    def _held_prompt(self) -> str:
        prompt = (
            self.held[_SKILL_PROMPT].unwrapped()[1] if _SKILL_PROMPT in self.held else Payload()
        )
        return text_of(prompt.message or as_object(prompt.item).get("content"))

    def _on_completed_item(self, record: Line, item: Json) -> None:
        """Record a finished item: a message, a review or a tool call."""
        kind, key, state = item.get("type"), str(item.get("id") or self.out.position), self.state
        if kind in ("UserMessage", "AgentMessage", "Reasoning", "Plan"):
            action = {"UserMessage": ev.PROMPT, "Reasoning": ev.REASONING}.get(kind, ev.MESSAGE)
            text = text_of(item.get("content") or item.get("summary_text") or item.get("text"))
            text = text or ("[image]" if action == ev.PROMPT and item.get("content") else "")
            if state.is_paginated or kind == "Plan":
                self._record_message(action, key, text)
            else:
                self._on_message_event(action, text, "item")
            if action == ev.PROMPT:
                parts = map(as_object, as_list(item.get("content")))
                skills = [str(part.get("name")) for part in parts if part.get("type") == "skill"]
                self._note_skills(record, text, skills)
        elif kind in ("EnteredReviewMode", "ExitedReviewMode"):
            state.prompts.on_review(self.out, key, item)
            record_tool_item(self.out, key, item, None)
        elif state.is_paginated and state.prompts.is_reviewing:
            # These items are the reviewer's, and its own rollout has them.
            return
        # An interaction repeats the command that started the process; `write_stdin` reports it.
        elif kind not in REPORTED_ELSEWHERE and item.get("source") != "unified_exec_interaction":
            current = state.context.turn_id
            self._return_to_turn(as_text(record.unwrapped()[1].turn_id))
            self._on_tool_item(record, key, item)
            state.context.turn_id = current

    def _return_to_turn(self, turn_id: str | None) -> None:
        """Move to the end of an earlier turn, for its command that ended in a later one."""
        state = self.state
        if turn_id and turn_id != state.context.turn_id:
            state.context.turn_id = turn_id
            if next_start := state.turns.start_after(turn_id):
                gap = POSITIONS_PER_ORDINAL if state.end else _SHORTEST_LINE
                self.out.position = next_start - gap // 2

    def _on_tool_item(self, record: Line, key: str, item: Json) -> None:
        calls, first = self.state.calls, len(self.out.items)
        self.state.prompts.was_refused |= item.get("status") == "declined"
        if item.get("type") == "CommandExecution":
            call = command_in(key, item)
            earlier_output = calls.on_command_end(self, record, call)
            record_command(self.out, call, {"cwd": calls.cwd} | item, earlier_output)
        elif record_tool_item(self.out, key, item, calls.cwd):
            calls.on_other_end(self, key)
        else:
            self.progress.unknown("item type", item.get("type"))
        for row in self.out.items[first:] if calls.has_items else ():
            if isinstance(row, ev.Event):
                calls.code_mode.on_item_output(row.output or "")

    def _record_search(self, record: Line, payload: Payload) -> None:
        """Record a web search once, although it can come as an event and again as a model item."""
        state, action = self.state, fingerprint(str(as_object(payload.action).get("type")))
        key = fingerprint(f"{record.timestamp} {payload.action}")
        if state.search and state.search[0] != payload.type and state.search[1] == action:
            key, state.search = state.search[2], None
        else:
            state.search = (payload.type, action, key)
        arguments = payload.action or {"query": payload.query}
        self.out.finished(tool_call(key, "web_search", arguments), None)

    def _on_response_item(self, record: Line, payload: Payload) -> None:
        """Record an item that was sent to the model or received from it."""
        kind, state = payload.type, self.state
        if payload.role == "user" and _SKILL_PROMPT in self.held:
            self._load_skills(payload)
        if kind in _CALLS:
            self._model_answered()
            state.calls.on_call(self, record)
        elif kind in _OUTPUTS:
            state.calls.on_output(self, record)
            if len(payload.output) < _MAX_REFUSAL_LENGTH:
                state.prompts.was_refused |= bool(_REFUSED_BY_USER.search(bytes(payload.output)))
        elif kind == "agent_message":
            self._record_task(payload)
        elif kind == "web_search_call" and not state.is_paginated:
            self._record_search(record, payload)
        elif kind not in _OTHER_ITEMS:
            self.progress.unknown("response item", kind)
        elif state.is_paginated:
            self.expects_messages |= payload.role == "assistant"
        elif kind == "reasoning":
            self._on_message_item(ev.REASONING, text_of(decode(payload.summary)))
        elif payload.role == "assistant":
            self._on_message_item(ev.MESSAGE, "\n".join(payload.texts()))
        elif payload.role == "user":
            if not state.context.directory:
                found = _BARE_DIRECTORY.search("\n".join(payload.texts()))
                self._set_directory(found and (found[1] or found[2]))
            self._on_message_item(ev.PROMPT, text := payload.typed_text())
            if not text and not record.payload:
                self._record_prompt_resembling_context("\n".join(payload.texts()))

    def _record_prompt_resembling_context(self, text: str) -> None:
        """Record a prompt that `typed_text` left out, in the layout where no event repeats it.

        It takes no number, so that the keys of the later prompts stay as they were released.
        """
        if request_in(text):
            self._record_message(ev.PROMPT, f"at {self.out.position}", text)

    def _record_task(self, payload: Payload, *, has_heading: bool = True) -> None:
        """Record a subagent's task. A real provider encrypts its words."""
        heading, _, text = "\n".join(payload.texts()).partition("Payload:\n")
        if self.state.is_subagent and ("NEW_TASK" in heading or not has_heading):
            encrypted = (
                as_object(b).get("encrypted_content") for b in as_list(decode(payload.content))
            )
            readable = [words for words in encrypted if isinstance(words, str) and " " in words]
            task = "\n".join([text, *readable]).strip() or heading
            key, turn_id = str(payload.id or fingerprint(task)), self.state.context.turn_id
            opens_turn = self.state.turns.note_prompt(key, turn_id, self.out.position)
            self.out.prompt(key, task, turn_id if opens_turn else None, delegated=True)

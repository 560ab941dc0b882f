"""One Codex rollout, line by line."""

import re
from functools import cached_property

import msgspec

from ....core import event as ev
from ....core.decoding import Json, as_int, as_list, as_object, as_text, decode, text_of
from ....core.ids import fingerprint
from ....core.tools import tool_call
from ..jsonl import Log, LogState
from . import named_ids
from .calls import Calls
from .copies import Parent
from .echoes import Echoes
from .items import TOLD_ELSEWHERE, record_tool_item
from .records import BOOKKEEPING, Line, Payload
from .turns import Turns
from .usage import Meter

_POSITIONS_PER_ORDINAL = 1000
_BARE_DIRECTORY = re.compile(r"<cwd>((?:(?!<cwd>).)+?)</cwd>|Current working directory: (.+)")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_OTHER_ITEMS = (
    *("message", "reasoning", "web_search_call", "additional_tools", "ghost_snapshot"),
    *("compaction", "tool_search_call", "tool_search_output", "image_generation_call"),
)


class State(LogState, kw_only=True, omit_defaults=True):
    has_header: bool = False
    is_paginated: bool = False
    is_subagent: bool = False
    parent: str | None = None
    first_own_ordinal: int = 0
    copied: int | None = None
    """While an unmarked copy of the parent lasts: how far into the parent's history it is."""
    has_answered: bool = False
    turns: Turns = msgspec.field(default_factory=Turns)
    calls: Calls = msgspec.field(default_factory=Calls)
    meter: Meter = msgspec.field(default_factory=Meter)
    echoes: Echoes = msgspec.field(default_factory=Echoes)


class Rollout(Log[Line, State]):
    record_type = Line
    state_type = State

    def finish(self) -> None:
        if self.state.offset:
            self.out.describe(title=self.source.title, rank=ev.CHOSEN_TITLE)

    def handle(self, record: Line) -> None:
        kind, payload = record.unwrapped()
        state = self.state
        if record.ordinal is not None:
            # Ordinals go on across the files of a session that was rewound; offsets do not.
            self.out.position = (as_int(record.ordinal) or 0) * _POSITIONS_PER_ORDINAL
        self.out.at(record.timestamp)
        if kind == "session_meta":
            self._header(payload)
        elif self._is_copied(record, payload):
            self.out.use_model(payload.model)
            state.meter.on_count(self.out, payload, is_own=False)
        elif kind == "event_msg":
            self._event(payload)
        elif kind == "response_item":
            self._response_item(record, payload)
        elif kind == "token_usage_record":
            state.meter.on_record(self.out, payload)
        elif kind == "turn_context":
            self.out.use_model(payload.model)
            self._enter_turn(payload.turn_id)
            self._place_in(as_text(payload.cwd))
        elif kind == "compacted":
            summary = as_text(payload.message) or ""
            self.out.say(ev.SUMMARY, fingerprint(f"{record.timestamp} {summary}"), summary)
        elif kind not in BOOKKEEPING:
            self.progress.unknown("record type", kind)

    def _header(self, header: Payload) -> None:
        state, context = self.state, self.state.context
        named = as_text(header.id) or context.session_id
        # A later header is a copy of the parent's, even where the file's own was damaged.
        if state.has_header or (state.lines and named != context.session_id):
            if named != context.session_id and not state.parent and not state.has_answered:
                state.parent, state.copied = named, 0
                self._describe()
            return
        state.has_header = True
        context.session_id = named
        context.directory = as_text(header.cwd)
        context.branch = as_text(as_object(header.git).get("branch"))
        context.version = as_text(header.cli_version)
        spawn = as_object(as_object(header.source).get("subagent")).get("thread_spawn")
        spawner = as_text(header.parent_thread_id or as_object(spawn).get("parent_thread_id"))
        state.is_subagent = bool(spawner) or "subagent" in as_object(header.source)
        state.is_paginated = header.history_mode == "paginated"
        state.parent = spawner or as_text(header.forked_from_id)
        state.first_own_ordinal = as_int(header.subagent_history_start_ordinal) or 0
        base = as_object(header.history_base)
        if state.parent and not base and not state.first_own_ordinal:
            state.copied = 0
        self._describe()
        if base.get("thread_id") == named or (base and named_ids(self.source.path)[1]):
            end = (as_int(base.get("end_ordinal_exclusive")) or 0) * _POSITIONS_PER_ORDINAL
            self.out.add(ev.REWOUND, f"{header.timestamp} {end}", rewound_to=end)
        else:
            self.out.start()

    def _describe(self) -> None:
        relation = "subagent" if self.state.is_subagent else "fork"
        self.out.describe(parent=self.state.parent, relation=relation)

    def _place_in(self, directory: str | None) -> None:
        if directory and not self.state.context.directory:
            self.state.context.directory = directory
            self._describe()

    @cached_property
    def _parent(self) -> Parent:
        return Parent(self.state.parent or "", self.state.context.session_id, self.source.path)

    def _is_copied(self, record: Line, payload: Payload) -> bool:
        state = self.state
        if state.first_own_ordinal:
            ordinal = state.lines if record.ordinal is None else record.ordinal
            return ordinal < state.first_own_ordinal
        if state.copied is not None:
            state.copied = self._parent.follow(state.copied, payload)
        return state.copied is not None

    def _restates_history(self, count: Payload) -> bool:
        """Before any answer, a file may give the total that it began at."""
        state = self.state
        return not state.has_answered and (
            state.is_paginated or bool(state.parent and self._parent.has(count))
        )

    def _enter_turn(self, turn_id: object) -> None:
        if isinstance(turn_id, str) and turn_id != self.state.context.turn_id:
            self.state.context.turn_id = turn_id
            self.state.turns.begin(turn_id, self.out.position)

    def _event(self, payload: Payload) -> None:
        out, state = self.out, self.state
        match payload.type:
            case "item_completed":
                self._completed(as_object(payload.item), as_text(payload.turn_id))
            case "token_count":
                state.meter.on_count(out, payload, is_own=not self._restates_history(payload))
            case "task_started":
                self._enter_turn(payload.turn_id)
            case "thread_settings_applied":
                out.use_model(as_object(payload.thread_settings).get("model"))
            case "user_message" if not state.is_paginated:
                self._announced(ev.PROMPT, text_of(payload.message))
            case "agent_message" if not state.is_paginated:
                self._announced(ev.MESSAGE, text_of(payload.message))
            case "agent_reasoning" if not state.is_paginated:
                self._announced(ev.REASONING, text_of(payload.text))
            case "error":
                text = text_of(payload.message)
                out.say(ev.ERROR, fingerprint(f"{state.context.time} {text}"), text)
            case "thread_rolled_back" if turns := as_int(payload.num_turns):
                if (start := state.turns.take_back(turns)) is not None:
                    out.add(ev.REWOUND, f"{state.context.time} {turns}", rewound_to=start)
            case _:
                pass

    def _announced(self, action: str, text: str, channel: str = "event") -> None:
        if text:
            self._message(action, self.state.echoes.key_for_event(action, text, channel), text)

    def _unannounced(self, action: str, text: str) -> None:
        if text and (key := self.state.echoes.key_for_item(action, text)):
            self._message(action, key, text)

    def _message(self, action: str, key: str, text: str) -> None:
        state, turn_id = self.state, self.state.context.turn_id
        if action != ev.PROMPT:
            self._model_answered()
            self.out.say(action, key, text)
            return
        # The other roads know a prompt by its turn, which a second prompt can join.
        shared = turn_id if state.turns.note_prompt(key, turn_id, self.out.position) else None
        self.out.prompt(key, text, shared, delegated=state.is_subagent)

    def _model_answered(self) -> None:
        self.state.has_answered = True
        self.state.echoes.model_answered()

    def _completed(self, item: Json, turn_id: str | None) -> None:
        kind, key, state = item.get("type"), str(item.get("id") or self.out.position), self.state
        if kind in ("UserMessage", "AgentMessage", "Reasoning", "Plan"):
            action = {"UserMessage": ev.PROMPT, "Reasoning": ev.REASONING}.get(kind, ev.MESSAGE)
            text = text_of(item.get("content") or item.get("summary_text") or item.get("text"))
            text = text or ("[image]" if action == ev.PROMPT and item.get("content") else "")
            if state.is_paginated or kind == "Plan":
                self._message(action, key, text)
            else:
                self._announced(action, text, "item")
            return
        if kind in TOLD_ELSEWHERE:
            return
        current = state.context.turn_id
        if turn_id and turn_id != current:
            state.context.turn_id = turn_id
            # An interrupted command can end during a later turn. It goes at the end of its own.
            if next_start := state.turns.start_after(turn_id):
                self.out.position = next_start - _POSITIONS_PER_ORDINAL // 2
        if record_tool_item(self.out, key, item):
            state.calls.on_item(self, key)
        else:
            self.progress.unknown("item type", kind)
        state.context.turn_id = current

    def _response_item(self, record: Line, payload: Payload) -> None:
        kind, state = payload.type, self.state
        if kind in _CALLS:
            self._model_answered()
            state.calls.on_call(self, record)
        elif kind in _OUTPUTS:
            state.calls.on_output(self, record)
        elif kind == "agent_message":
            self._task(payload)
        elif kind == "web_search_call" and not state.is_paginated:
            key = fingerprint(f"{record.timestamp} {payload.action}")
            self.out.finished(tool_call(key, "web_search", payload.action), None)
        elif kind not in _OTHER_ITEMS:
            self.progress.unknown("response item", kind)
        elif state.is_paginated:
            self.expects_messages |= payload.role == "assistant"
        elif kind == "reasoning":
            self._unannounced(ev.REASONING, text_of(decode(payload.summary)))
        elif payload.role == "assistant":
            self._unannounced(ev.MESSAGE, "\n".join(payload.texts()))
        elif payload.role == "user":
            if not state.context.directory:
                place = _BARE_DIRECTORY.search("\n".join(payload.texts()))
                self._place_in(place and (place[1] or place[2]))
            self._unannounced(ev.PROMPT, payload.typed_text())

    def _task(self, payload: Payload) -> None:
        """A message from another agent. A real provider encrypts the words of a task."""
        heading, _, text = "\n".join(payload.texts()).partition("Payload:\n")
        if self.state.is_subagent and "NEW_TASK" in heading:
            sealed = (
                as_object(b).get("encrypted_content") for b in as_list(decode(payload.content))
            )
            legible = [words for words in sealed if isinstance(words, str) and " " in words]
            task = "\n".join([text, *legible]).strip() or heading
            self._message(ev.PROMPT, str(payload.id or fingerprint(task)), task)

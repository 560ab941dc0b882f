"""Reads one Codex rollout line by line: its header, its turns, and what it copied from others."""

from copy import copy
from functools import cached_property

from ....core.model import event as ev
from ....core.model.decoding import as_int, as_object, as_text, text_of
from ....core.model.ids import fingerprint
from .. import named_ids
from .clients import is_headless
from .conversation import POSITIONS_PER_ORDINAL, Conversation
from .copied_history import ParentHistory, is_older, session_that_made
from .items import as_item
from .records import IGNORED_RECORD_TYPES, Line, Payload

_IMPORTED_TURN = "external-import-turn-"


class Rollout(Conversation):
    """One reading of one rollout file."""

    def end_position(self) -> int | None:
        return self.state.end or self.state.offset

    def finish(self) -> None:
        if self.state.offset:
            self.out.describe(title=self.source.title, rank=ev.CHOSEN_TITLE)
        # Codex writes its list of imports apart from the rollout, so either may be read first.
        if self.source.imported_from and self.state.taken_over_at:
            self.out.continues(self.source.imported_from, *self.state.taken_over_at)

    def handle(self, record: Line) -> None:
        kind, payload = record.unwrapped()
        state = self.state
        if record.ordinal is not None:
            # Ordinals go on across the files of a session that was rewound; offsets do not.
            self.out.position = (as_int(record.ordinal) or 0) * POSITIONS_PER_ORDINAL
            state.end = max(state.end, self.out.position + POSITIONS_PER_ORDINAL)
        self.out.at(record.timestamp)
        if payload.type == "task_started" or (kind == "turn_context" and payload.turn_id):
            state.is_importing = str(payload.turn_id).startswith(_IMPORTED_TURN)
        if kind == "turn_context" or payload.type == "thread_settings_applied":
            self._use_settings(payload)
        if kind == "session_meta":
            self._on_header(payload)
        elif self._is_copied(record, payload):
            self.out.use_model(payload.model)
            state.usage.on_count(self.out, payload, is_own=False)
        elif state.is_importing:
            # Messages are numbered from the start of the file, so the imported ones are read too.
            first = len(self.out.items)
            self._dispatch(kind, record, payload)
            del self.out.items[first:]
            state.understood = state.has_imported = True
        else:
            first = len(self.out.items)
            self._dispatch(kind, record, payload)
            is_waiting = state.has_imported and not state.taken_over_at
            if is_waiting and (prompt := self.out.prompt_since(first)):
                state.taken_over_at = copy(state.context), prompt.position

    def _dispatch(self, kind: str, record: Line, payload: Payload) -> None:
        if kind == "event_msg":
            self._on_event(record, payload)
        elif kind == "response_item":
            self._on_response_item(record, payload)
        elif kind == "token_usage_record":
            self.state.usage.on_record(self.out, payload)
        elif kind == "turn_context":
            self._enter_turn(payload.turn_id)
            self._set_directory(as_text(payload.cwd))
        elif kind == "compacted":
            summary = as_text(payload.message) or ""
            self.out.say(ev.SUMMARY, fingerprint(f"{record.timestamp} {summary}"), summary)
        elif kind == "inter_agent_communication":
            if payload.trigger_turn:
                self._record_task(payload, has_heading=False)
        elif kind not in IGNORED_RECORD_TYPES:
            self.progress.unknown("record type", kind)

    def _use_settings(self, payload: Payload) -> None:
        settings = as_object(payload.thread_settings)
        self.out.use_model(settings.get("model") or payload.model)
        calls = self.state.calls
        calls.cwd = as_text(settings.get("cwd") or payload.cwd) or calls.cwd
        # Settings are given whole, so settings without a tier end the one before.
        if settings or payload.service_tier:
            tier = settings.get("service_tier") or payload.service_tier
            self.state.usage.service_tier = as_text(tier)

    def _on_header(self, header: Payload) -> None:
        state, context = self.state, self.state.context
        named = as_text(header.id) or context.session_id
        # A later header is a copy of the parent's, even where the file's own was damaged.
        if state.has_header or (state.lines and named != context.session_id):
            if named != context.session_id and not state.parent and not state.has_answered:
                state.parent, state.copied = named, 0
                self._describe_session()
            return
        state.has_header = True
        context.session_id = named
        context.directory = as_text(header.cwd)
        context.branch = as_text(as_object(header.git).get("branch"))
        context.version = as_text(header.cli_version)
        spawn = as_object(as_object(header.source).get("subagent")).get("thread_spawn")
        spawner = as_text(header.parent_thread_id or as_object(spawn).get("parent_thread_id"))
        state.is_subagent = bool(spawner) or "subagent" in as_object(header.source)
        state.prompts.is_delegated = state.is_subagent
        state.is_paginated = state.calls.has_items = header.history_mode == "paginated"
        state.parent = spawner or as_text(header.forked_from_id)
        state.first_own_ordinal = as_int(header.subagent_history_start_ordinal) or 0
        base = as_object(header.history_base)
        # A reviewer copies nothing, although its parent's file repeats some of its records.
        is_reviewer = as_object(header.source).get("subagent") == "review"
        if state.parent and not (base or state.first_own_ordinal or is_reviewer):
            state.copied = 0
        self._describe_session(as_text(as_object(header.git).get("repository_url")))
        if is_reviewer:
            self.out.describe(title="Code review")
        if base.get("thread_id") == named or (base and named_ids(self.source.path)[1]):
            end = (as_int(base.get("end_ordinal_exclusive")) or 0) * POSITIONS_PER_ORDINAL
            self.out.add(ev.REWOUND, f"{header.timestamp} {end}", rewound_to=end)
        else:
            self.out.start(headless=is_headless(header))

    @cached_property
    def _parent(self) -> ParentHistory:
        return ParentHistory(
            self.state.parent or "", self.state.context.session_id, self.source.path
        )

    def _is_copied(self, record: Line, payload: Payload) -> bool:
        """Return whether the record belongs to history that was copied from another session."""
        state = self.state
        if state.first_own_ordinal:
            ordinal = state.lines if record.ordinal is None else record.ordinal
            return ordinal < state.first_own_ordinal
        starts_turn = payload.type == "task_started" and bool(payload.turn_id)
        if starts_turn and not (state.parent or state.context.turn_id):
            state.parent = session_that_made(payload, state.context.session_id, self.source.path)
            if state.parent:
                state.copied = 0
                self._describe_session()
        if state.copied is not None:
            state.copied = self._parent.follow(
                state.copied, payload, in_copied_turn=state.in_copied_turn
            )
            if starts_turn:
                state.in_copied_turn = is_older(str(payload.turn_id), state.context.session_id)
        return state.copied is not None

    def _restates_history(self, count: Payload) -> bool:
        """Return whether a count before the first answer only gives the inherited total."""
        state = self.state
        return not state.has_answered and (
            state.is_paginated or bool(state.parent and self._parent.has(count))
        )

    def _enter_turn(self, turn_id: object) -> None:
        if isinstance(turn_id, str) and turn_id != self.state.context.turn_id:
            self.state.context.turn_id = turn_id
            self.state.turns.begin(turn_id, self.out.position)

    def _on_event(self, record: Line, payload: Payload) -> None:
        out, state = self.out, self.state
        match payload.type:
            case "item_completed":
                self._on_completed_item(record, as_object(payload.item))
            case "token_count":
                state.usage.on_count(out, payload, is_own=not self._restates_history(payload))
            case "task_started":
                self._enter_turn(payload.turn_id)
                state.turns.is_running, state.turns.last_error = True, None
            case "task_complete" | "turn_aborted":
                self._end_turn(payload)
            case "thread_goal_updated":
                state.prompts.on_goal(out, payload)
            case "web_search_end" if not state.is_paginated:
                # A search that the provider ran, or a direct call, has a model item of its own.
                if (
                    not (call_id := str(payload.call_id)).startswith("ws_")
                    and call_id not in self.held
                ):
                    self._record_search(record, payload)
            case "user_message" if not state.is_paginated:
                self._on_message_event(ev.PROMPT, text := text_of(payload.message))
                self._note_skills(record, text, [])
            case "agent_message" if not state.is_paginated:
                self._on_message_event(ev.MESSAGE, text_of(payload.message))
            case "agent_reasoning" if not state.is_paginated:
                self._on_message_event(ev.REASONING, text_of(payload.text))
            case "error":
                self._record_error(text_of(payload.message))
            case "thread_rolled_back" if turns := as_int(payload.num_turns):
                if (start := state.turns.roll_back(turns)) is not None:
                    out.add(ev.REWOUND, f"{state.context.time} {turns}", rewound_to=start)
            case _:
                if not state.is_paginated and (item := as_item(payload)):
                    self._on_completed_item(record, item)

    def _end_turn(self, end: Payload) -> None:
        turns, prompts = self.state.turns, self.state.prompts
        turns.is_running = prompts.is_reviewing = False
        prompts.was_refused &= end.type == "turn_aborted"
        text = as_text(as_object(end.error).get("message")) or as_text(end.error)
        if not text and end.reason == "budget_limited":
            text = "The turn was stopped because it reached its token budget."
        # An `error` event may have reported the same failure.
        if text and fingerprint(text) != turns.last_error:
            self._record_error(text)
        elif end.type == "turn_aborted" and end.reason == "interrupted":
            self.out.interrupted(str(self.state.context.time))

    def _record_error(self, text: str) -> None:
        self.state.turns.last_error = fingerprint(text)
        self.out.say(ev.ERROR, fingerprint(f"{self.state.context.time} {text}"), text)

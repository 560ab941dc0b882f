"""Turn the records of one Qwen Code transcript into events."""

import re

from ....core.model import event as ev
from ....core.model.answers import answer_text
from ....core.model.decoding import Json, as_int, as_list, as_object, as_text
from ....core.model.ids import fingerprint
from ...base.background import RunningCommand, note_running, recording_again
from ...base.jsonl import Log, LogState
from ...base.tools import ToolCall, tool_call
from ...gemini.prompts import prompt_in, without_injections
from ...gemini.reader.parts import hash_of, record_result, record_user_shell, text_in, user_texts
from .records import Record
from .telemetry import record_telemetry

MAX_TURN_STARTS = 200
_QUEUED = "mid_turn_user_message"
_HELD_COMMAND = "slash command"
_SHELL_STARTED = re.compile(r"Background shell started\.\nid: (\S+)")
_SHELL_ENDED = re.compile(r"<task-notification>\s*<task-id>([^<]+)</task-id>")
_SHELL_EXIT_CODE = re.compile(r"(?:<exit-code>|<result>exited with code )(-?[0-9]{1,9})<")


class State(LogState, kw_only=True, omit_defaults=True):
    started: bool = False
    turn_starts: dict[str, int] = {}
    """The position of each recent prompt, by the record that it followed."""
    running: dict[str, RunningCommand] = {}
    """The commands in the background, by the id of their shell."""


class Transcript(Log[Record, State]):
    """One reading of one transcript."""

    record_type = Record
    state_type = State

    def handle(self, record: Record) -> None:
        if record.type not in ("user", "assistant", "tool_result", "system"):
            self.progress.unknown("record type", record.type)
            return
        self.out.record_hash = None
        self._update_context(record)
        if record.forked_from:
            return  # A fork begins with a copy of its parent's records; the parent owns them.
        self.out.record_hash = hash_of(record.key(), record.parts())
        if record.type == "user":
            self._record_user(record)
        elif record.type == "assistant":
            self._record_assistant(record)
        elif record.type == "tool_result":
            self._record_results(record)
        else:
            self._record_system(record, as_object(record.system_payload))

    def _update_context(self, record: Record) -> None:
        out, state, context = self.out, self.state, self.state.context
        out.at(record.timestamp)
        context.version = record.version or context.version
        place = (context.directory or record.cwd, record.git_branch or context.branch)
        if not state.started or place != (context.directory, context.branch):
            context.directory, context.branch = place
            if record.is_sidechain and record.session_id != context.session_id:
                out.describe(parent=record.session_id)
            else:
                original = as_text(as_object(record.forked_from).get("sessionId"))
                out.describe(parent=original, relation="fork")
        if not state.started and not record.forked_from:
            state.started = True
            out.start()

    def _record_user(self, record: Record) -> None:
        starts = self.state.turn_starts
        starts[fingerprint(record.parent_uuid or "")] = self.out.position
        if len(starts) > MAX_TURN_STARTS:
            del starts[next(iter(starts))]
        # Older releases have no provenance, and give a subtype to what no person typed.
        is_plain = record.subtype in (None, "", _QUEUED)
        by_person = record.provenance == "real_user" if record.provenance else is_plain
        if by_person or record.is_sidechain:
            self.expects_messages = True
            self._record_prompt(record)
        else:
            self._record_notification(text_in(record.parts()))

    def _record_prompt(self, record: Record) -> None:
        texts, key = user_texts(record.parts()), record.key()
        shown = as_object(record.system_payload).get("displayText")
        # A skill or a custom command is recorded first, and then the text that it expands to.
        if command := self.release(_HELD_COMMAND):
            shown = as_object(command.system_payload).get("rawCommand")
        record_user_shell(self.out, key, texts)
        if prompt := prompt_in(texts, as_text(shown) or ""):
            kind = "queued" if record.subtype == _QUEUED else prompt.kind
            self.out.prompt(key, prompt.text, delegated=bool(record.is_sidechain), kind=kind)

    def _record_notification(self, text: str) -> None:
        """Give each background command that has ended its exit code."""
        for notice in text.split("</task-notification>"):
            shell = _SHELL_ENDED.search(notice)
            if not shell or not (running := self.state.running.pop(shell[1], None)):
                continue
            call = _call_in(self.release(running.call_id), running.call_id)
            if (started := self.release(f"shell {shell[1]}")) and call.kind == "command":
                code = _SHELL_EXIT_CODE.search(notice)
                with recording_again(self.out, running):
                    self.out.finished(
                        call,
                        as_text(dict(started.responses()).get(running.call_id, {}).get("output")),
                        exit_code=int(code[1]) if code else None,
                        failed="<status>failed</status>" in notice,
                    )

    def _record_assistant(self, record: Record) -> None:
        out, key = self.out, record.key()
        self.expects_messages = True
        self.release(_HELD_COMMAND)
        out.use_model(record.model)
        out.say(ev.REASONING, key, text_in(record.parts(), thought=True))
        out.say(ev.MESSAGE, key, text_in(record.parts()))
        for call in record.calls():
            self.hold(call.id, record)
            out.called(call)
        usage = record.usage_metadata or {}
        given, cached, output, thought, total = (
            as_int(usage.get(f"{name}TokenCount")) or 0
            for name in ("prompt", "cachedContent", "candidates", "thoughts", "total")
        )
        # Whether the output includes the reasoning depends on the provider; the total tells.
        output += thought if total == given + output + thought else 0
        reasoning = usage.get("thoughtsTokenCount")
        out.usage(key, fresh=given - cached, output=output, cache_read=cached, reasoning=reasoning)

    def _record_results(self, record: Record) -> None:
        for call_id, response in record.responses():
            shell = _SHELL_STARTED.match(as_text(response.get("output")) or "")
            call = _call_in(self.held.get(call_id), call_id)
            if shell and call.kind == "command":
                note_running(self.state.running, shell[1], call_id, self.out)
                self.hold(f"shell {shell[1]}", record)
            else:
                self.release(call_id)
            self._record_result(call, response, record.tool_call_result or {})

    def _record_result(self, call: ToolCall, response: Json, result: Json) -> None:
        display = result.get("resultDisplay")
        shown = as_object(display) if not isinstance(display, str) else {}
        status = result.get("status") or ("error" if response.get("error") else "success")
        if call.kind == "command" and result.get("executionStatus") == "not_started":
            self.out.failed(call, as_text(response.get("error") or response.get("output")))
        elif call.kind == "command" and (code := as_int(shown.get("exitCode"))) is not None:
            self.out.finished(call, as_text(shown.get("output")) or "", exit_code=code)
        else:
            record_result(self.out, call, status, response, display)
        if call.name == "ask_user_question":
            text = answer_text(_answers(call, as_text(response.get("output")) or "", shown))
            self.out.prompt(call.id, text, kind="answer")

    def _record_system(self, record: Record, payload: Json) -> None:
        out = self.out
        if record.subtype == "custom_title":
            rank = ev.GENERATED_TITLE if payload.get("titleSource") == "auto" else ev.CHOSEN_TITLE
            out.describe(title=as_text(payload.get("customTitle")), rank=rank)
        elif record.subtype == "chat_compression":
            for turn in as_list(payload.get("compressedHistory"))[:1]:
                texts = without_injections(user_texts(as_object(turn).get("parts")))
                out.say(ev.SUMMARY, record.key(), "\n".join(texts))
        elif record.subtype == "slash_command" and payload.get("sentToModel") is True:
            self.hold(_HELD_COMMAND, record)
        elif record.subtype == "ui_telemetry":
            record_telemetry(out, record.key(), as_object(payload.get("uiEvent")))
        elif record.subtype == "rewind":
            # A rewind has the same parent record as the first prompt that it undoes.
            start = self.state.turn_starts.get(fingerprint(record.parent_uuid or ""))
            if start is not None:
                out.add(ev.REWOUND, record.key(), rewound_to=start)


def _call_in(asked: Record | None, call_id: str) -> ToolCall:
    calls = (call for call in (asked.calls() if asked else ()) if call.id == call_id)
    return next(calls, None) or tool_call(call_id, "unknown", None)


def _answers(call: ToolCall, output: str, shown: Json) -> list[tuple[str, str]]:
    """Return each question with its answer. Older releases give only a header and the answer."""
    if given := as_list(shown.get("answers")):
        return [
            (as_text(each.get("question")) or "", as_text(each.get("answer")) or "")
            for each in map(as_object, given)
        ]
    questions = {
        as_text(asked.get("header")): as_text(asked.get("question"))
        for asked in map(as_object, as_list(call.arguments.get("questions")))
    }
    _, *pieces = re.split(r"^\*\*([^*\n]+)\*\*: ", output, flags=re.MULTILINE)
    pairs = zip(pieces[::2], pieces[1::2], strict=True)
    return [(questions.get(header) or header, answer) for header, answer in pairs]

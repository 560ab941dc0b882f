"""Turn the records of one Copilot CLI session into events."""

import re
from functools import cached_property

import msgspec

from ....core.model import event as ev
from ....core.model.decoding import Json, as_int, as_object, as_text, required_text
from ....core.model.marker import MARKER
from ...base.background import RunningCommand, note_running, recording_again
from ...base.jsonl import Log, LogState
from .copied_history import Copies
from .layout import workspace_path
from .records import Record
from .tools import (
    SHELL_READERS,
    SHELL_WRITERS,
    call_of,
    output_of,
    shell_result,
    user_words_in,
    was_refused,
)
from .usage import Usage, count_compaction
from .workspace import read_workspace, remote_in

_INJECTED_SOURCES = ("skill", "agent", "system", "schedule", "autopilot", "hook")
_INJECTED_OPENINGS = ("<system_notification>", "<system_reminder>", "<skill-context")
_SESSION_ID = re.compile(r"\(([0-9a-f-]{36})\)")


class State(LogState, kw_only=True, omit_defaults=True):
    usage: Usage = msgspec.field(default_factory=Usage)
    running: dict[str, RunningCommand] = {}
    """The commands that outlived their calls, by the id of their shell."""
    copies: Copies = msgspec.field(default_factory=Copies)
    skill_was_invoked: bool = False
    reviewed_plan: str | None = None
    """The id of the latest call whose plan has had its feedback recorded."""


class Events(Log[Record, State]):
    """One reading of one session's `events.jsonl`."""

    record_type = Record
    state_type = State

    def handle(self, record: Record) -> None:
        out, state = self.out, self.state
        out.at(record.timestamp)
        out.record_hash = None if record.type == "session.start" else record.hash()
        is_copy, first = state.copies.is_copy(record), len(out.items)
        # A copy still sets the model and the totals that the session goes on from.
        self._dispatch(record.id or f"line {state.lines}", record, is_copy=is_copy)
        if is_copy:
            del out.items[first:]
            state.running.clear()
            self.expects_messages = False

    def _dispatch(self, key: str, record: Record, *, is_copy: bool) -> None:
        out, data, usage = self.out, record.data, self.state.usage
        match record.type:
            case "tool.execution_start" | "tool.user_requested":
                call = call_of(required_text(data.get("toolCallId")), data)
                self.hold(call.id, record)
                out.called(call)
            case "tool.execution_complete":
                self._record_result(record)
            case "system.notification":
                self._record_notification(as_object(data.get("kind")))
            case "human_response.recorded":
                self._record_plan_review(key, data)
            case "session.usage_record":
                usage.count_record(out, key, as_object(data.get("usage")))
            case "session.compaction_complete":
                if not record.is_from_subagent():
                    out.say(ev.SUMMARY, key, as_text(data.get("summaryContent")))
                count_compaction(out, key, data)
            case "assistant.message" if record.is_from_subagent():
                model = out.context.model
                out.use_model(data.get("model"))
                usage.count_reply(out, key, data)
                out.context.model = model
            case _ if record.is_from_subagent():
                # A subagent's task and answer are in the call that started it.
                pass
            case "session.start":
                self._record_start(data)
            case "session.resume":
                usage.begin_run()
                self._update_context(as_object(data.get("context")), data)
            case "session.context_changed":
                self._update_context(data, data)
            case "session.model_change":
                out.use_model(data.get("newModel"))
            case "session.info" if data.get("infoType") == "fork":
                self._record_fork(as_text(data.get("message")) or "")
            case "session.shutdown":
                usage.count_totals(out, data, is_copy=is_copy)
            case _:
                self._record_conversation(key, record)

    def finish(self) -> None:
        name = MARKER.sub("", as_text(self._workspace.get("name")) or "").strip()
        if name and self.state.lines:
            is_chosen = self._workspace.get("user_named") == "true"
            self.out.describe(title=name, rank=ev.CHOSEN_TITLE if is_chosen else ev.GENERATED_TITLE)

    @cached_property
    def _workspace(self) -> Json:
        return read_workspace(workspace_path(self.source))

    def _record_start(self, data: Json) -> None:
        state, context = self.state, self.state.context
        session_id = as_text(data.get("sessionId")) or context.session_id
        if session_id != context.session_id:
            state.usage = Usage()
        state.usage.begin_run()
        context.session_id = session_id
        context.version = as_text(data.get("copilotVersion"))
        self._update_context(as_object(data.get("context")) or self._workspace, data)
        self.out.start()

    def _record_fork(self, notice: str) -> None:
        """Record the parent of a fork. Its notice names the parent first, and then the fork.

        A fork of that fork holds a copy of the notice, so the second id must be this session's.
        """
        ids = _SESSION_ID.findall(notice)
        if notice.startswith("Forked from ") and ids[1:][-1:] == [self.out.context.session_id]:
            self.out.describe(parent=ids[0], relation="fork")

    def _update_context(self, place: Json, data: Json) -> None:
        context = self.state.context
        context.directory = context.directory or as_text(place.get("cwd"))
        context.branch = as_text(place.get("branch")) or context.branch
        self.out.use_model(data.get("selectedModel"))
        self.out.describe(repository=remote_in(place))

    def _record_conversation(self, key: str, record: Record) -> None:
        out, data = self.out, record.data
        match record.type:
            case "user.message":
                self._record_prompt(key, data)
            case "skill.invoked" | "skill.invoked_ref":
                self.state.skill_was_invoked |= data.get("trigger") in (None, "user-invoked")
            case "assistant.message":
                out.use_model(data.get("model"))
                out.say(ev.REASONING, key, as_text(data.get("reasoningText")))
                out.say(ev.MESSAGE, key, as_text(data.get("content")))
                self.state.usage.count_reply(out, key, data)
            case "assistant.reasoning":
                out.say(ev.REASONING, key, as_text(data.get("content")))
            case "session.task_complete":
                out.say(ev.MESSAGE, key, as_text(data.get("summary")))
            case "abort":
                out.interrupted(key)
            case "session.error":
                out.say(ev.ERROR, key, as_text(data.get("message") or data.get("errorType")))
            case other:
                if not record.is_bookkeeping():
                    self.progress.unknown("event type", other)

    def _record_prompt(self, key: str, message: Json) -> None:
        state, text = self.state, as_text(message.get("content")) or ""
        self.expects_messages = True
        state.usage.begin_turn()
        if (
            str(message.get("source")).startswith(_INJECTED_SOURCES)
            or message.get("isAutopilotContinuation")
            or text.lstrip().startswith(_INJECTED_OPENINGS)
        ):
            return
        if state.skill_was_invoked and text.startswith("/"):
            self.out.prompt(key, text, kind="command")
        elif message.get("delivery") in ("steering", "queued"):
            self.out.prompt(key, text, kind="queued")
        else:
            self.out.prompt(key, text)
        state.skill_was_invoked = False

    def _record_plan_review(self, key: str, data: Json) -> None:
        """Record a person's feedback on a plan, which is here even if they approved it."""
        feedback = as_text(as_object(data.get("response")).get("feedback"))
        if feedback:
            self.state.reviewed_plan = as_text(data.get("toolCallId"))
            if data.get("actor") != "host_automation":
                self.out.prompt(key, feedback, kind="feedback")

    def _record_result(self, record: Record) -> None:
        out, data = self.out, record.data
        call_id = required_text(data.get("toolCallId"))
        started = self.held.get(call_id)
        call = call_of(call_id, started.data if started else {})
        failed, is_running = data.get("success") is False, False
        if was_refused(data):
            out.failed(call, output_of(data))
        elif call.name in (*SHELL_READERS, *SHELL_WRITERS):
            # The exit code is that of the command which the shell was started for.
            output, code, shell_id = shell_result(call, data)
            out.finished(call, output_of(data), failed=failed)
            if shell_id and code is not None:
                self._complete_command(shell_id, code, output)
                self._forget_shell(shell_id)
        elif call.kind == "command":
            output, code, shell_id = shell_result(call, data)
            if shell_id:
                self._forget_shell(shell_id)
                if is_running := code is None and not failed:
                    note_running(self.state.running, shell_id, call_id, out)
                    self.hold(f"shell {shell_id}", record)
            out.finished(call, output, failed=failed, exit_code=code)
        else:
            out.finished(call, output_of(data), failed=failed)
        if not is_running:
            self.release(call_id)
        if call_id != self.state.reviewed_plan and (words := user_words_in(call, data)):
            out.prompt(call_id, words[1], kind=words[0])

    def _record_notification(self, kind: Json) -> None:
        shell_id, code = as_text(kind.get("shellId")), as_int(kind.get("exitCode"))
        if shell_id and code is not None:
            self._complete_command(shell_id, code, None)

    def _complete_command(self, shell_id: str, code: int, output: str | None) -> None:
        """Give a command that outlived its call its exit code, and its output if that is known."""
        running = self.state.running.get(shell_id)
        started = running and self.held.get(running.call_id)
        returned = self.held.get(f"shell {shell_id}")
        if running and started and returned:
            call = call_of(running.call_id, started.data)
            with recording_again(self.out, running):
                output = output if output and output.strip() else output_of(returned.data)
                self.out.finished(call, output, exit_code=code)

    def _forget_shell(self, shell_id: str) -> None:
        if running := self.state.running.pop(shell_id, None):
            self.release(running.call_id)
            self.release(f"shell {shell_id}")

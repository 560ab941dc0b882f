"""Turns one Claude Code transcript into events, record by record."""

import re
from pathlib import Path

from msgspec.structs import replace

from ....core import log
from ....core.model import event as ev
from ....core.model.decoding import as_int, as_object, as_text, decode, text_of
from ....core.model.ids import fingerprint
from ....core.model.times import parse_timestamp
from ...base.documents import read_whole
from ...base.jsonl import Log
from ...base.reader import Progress, Source
from ...base.recorder import Recorder
from ...base.tools import user_shell
from ..prompts import SUMMARY_OPENING, Request, is_interruption, request_in, text_in_tag
from ..tools import claude_call
from . import copied_history, queue
from .background import follow_notifications
from .message_text import (
    error_in,
    queued_request,
    raw_text,
    request_of,
    user_text,
    words_beside_results,
)
from .records import IGNORED_RECORD_TYPES, Attachment, Block, Record
from .results import record_result
from .state import State
from .usage import has_extras, record_cost_state, record_usage

_MAX_BRANCH_POINTS = 100
_USER_SHELL = "!"
_SESSION_ID = re.compile(r"[\w-]{1,200}")


class Transcript(Log[Record, State]):
    """One reading of one transcript file."""

    record_type = Record
    state_type = State

    def __init__(self, source: Source, progress: Progress) -> None:
        super().__init__(source, progress)
        self._copies = copied_history.CopyDetector(source.path)
        self._is_subagent = self._copies.is_subagent

    def is_withholding(self) -> bool:
        may_be_a_replay = self._copies.is_side_request and not self.state.has_side_request
        return may_be_a_replay or (not self.state.has_replied and self.source.is_transcript)

    def finish(self) -> None:
        # The file that names a subagent can come after its first records.
        if self._is_subagent and self.state.started:
            self.out.describe(title=self._subagent_title())

    def handle(self, record: Record) -> None:
        if record.type in IGNORED_RECORD_TYPES and not record.attachment:
            # These can be most of a transcript's lines, so they skip the work below.
            self._end_summary_at(record)
            return
        self.out.record_hash = copied_history.record_hash(record)
        if record.type in ("user", "assistant") or record.is_queued_message():
            self.out.at(record.timestamp)
        if self.source.is_transcript and (source := self._copies.source_of(record)):
            self._drop_copy(record, source)
            return
        self._dispatch(record)
        self._end_summary_at(record)

    def _end_summary_at(self, record: Record) -> None:
        """Use a held summary as the title, if this is the last record that it covers."""
        if record.uuid and self.held and (summary := self.release(f"leaf {record.uuid}")):
            self.out.describe(title=as_text(summary.summary))

    def _dispatch(self, record: Record) -> None:
        match record.type:
            case "assistant" if self.source.is_transcript:
                self._on_assistant(record)
            case "user" if self.source.is_transcript:
                self._on_user(record)
            case "attachment" if record.attachment:
                self._on_attachment(record, record.attachment)
            case "queue-operation":
                follow_notifications(self, text_of(record.content))
                queue.follow_operation(self, record)
            case "custom-title":
                self.out.describe(title=record.custom_title, rank=ev.CHOSEN_TITLE)
            case "ai-title":
                self.out.describe(title=record.ai_title)
            case "summary":
                self._on_summary(record)
            case "cost-state" if self.source.is_transcript:
                record_cost_state(self.out, record)
            case "continued-in":
                self._on_continued(record)
            case "system":
                self._on_system(record)
            case other:
                if other not in IGNORED_RECORD_TYPES and self.source.is_transcript:
                    self.progress.unknown("record type", other)

    def _enter_session(self, record: Record) -> Recorder:
        """Start or update the session that the record belongs to, and return the recorder."""
        out, state, context = self.out, self.state, self.state.context
        context.version = record.version or context.version
        named = record.agent_id if self._is_subagent else record.session_id
        if named and named != context.session_id:
            # Older releases began a resumed session with the old one's records, under its id.
            # Those that the old file no longer holds are recorded here, for the old session.
            if state.started and named == self.source.session_id:
                state.forked_from = context.session_id
            context.session_id, context.directory, state.started = named, None, False
        branch = record.git_branch or context.branch
        if not state.started or branch != context.branch or (record.cwd and not context.directory):
            context.directory, context.branch = context.directory or record.cwd, branch
            if self._is_subagent:
                out.describe(parent=record.session_id)
            else:
                parent = state.forked_from if state.forked_from != context.session_id else None
                out.describe(parent=parent, relation="fork")
        if not state.started:
            state.started = True
            out.start(headless=None if self._is_subagent else record.is_headless())
        return out

    def _subagent_title(self) -> str | None:
        try:
            meta = decode(read_whole(Path(self.source.path).with_suffix(".meta.json")))
        except (OSError, ValueError, RecursionError) as error:
            log.debug("skipped the title of %s: %s", self.source.path, type(error).__name__)
            return None
        return as_text(as_object(meta).get("description"))

    def _on_summary(self, record: Record) -> None:
        """Use a summary as the title only if this file has the last record that it covers."""
        leaf, state = as_text(record.leaf_uuid), self.state
        if leaf and not (state.started and self._copies.has_before(leaf, state.offset)):
            self.hold(f"leaf {leaf}", record)
        else:
            self.out.describe(title=as_text(record.summary))

    def _on_continued(self, record: Record) -> None:
        """Link the session that took this one over, as when it is sent to the background.

        Only the old transcript says so, and the link is therefore an event of another session.
        """
        context, successor = self.state.context, as_text(record.continued_in_session_id) or ""
        is_own = self.source.is_transcript and record.session_id in (None, context.session_id)
        if is_own and not self._is_subagent and _SESSION_ID.fullmatch(successor):
            time = parse_timestamp(record.timestamp) or context.time
            there = replace(context, session_id=successor, time=time, turn_id=None)
            self.out.continues((self.source.harness, context.session_id), there, 0)

    def _on_system(self, record: Record) -> None:
        self.out.at(record.timestamp)
        if record.subtype == "turn_duration":
            queue.record_removed(self)
        elif record.subtype == "local_command":
            request = request_in(text_of(record.content), is_command=True)
            if request and request.kind == "command":
                self._enter_session(record).prompt(record.key(), request.text, kind="command")

    def _on_assistant(self, record: Record) -> None:
        state, message = self.state, record.body()
        if message.model == "<synthetic>" or record.is_api_error_message:
            queue.record_removed(self)
            if error := error_in(record):
                self._enter_session(record).say(ev.ERROR, record.key(), error)
            return
        out = self._enter_session(record)
        out.use_model(message.model)
        state.has_replied = True
        if state.queue:
            queue.note_reply(self)
        for index, block in enumerate(record.blocks()):
            if block.type == "text":
                out.say(ev.MESSAGE, f"{record.key()}:{index}", block.text)
            elif block.type == "thinking":
                out.say(ev.REASONING, f"{record.key()}:{index}", block.thinking)
            elif block.type == "tool_use":
                self.hold(block.id, record)
                out.called(claude_call(block.id, block.name, block.input))
            else:
                self.expects_messages = True
        # Each line of a reply repeats its usage, and the output count may still be rising.
        reply_id = message.id or record.key()
        output = as_int((message.usage or {}).get("output_tokens")) or 0
        has_grown = reply_id != state.reply_id or output > state.reply_output
        if message.usage and (has_grown or has_extras(message.usage)):
            state.reply_id, state.reply_output = reply_id, output
            record_usage(out, reply_id, record.request_id, message.usage)

    def _drop_copy(self, record: Record, parent: str | None) -> None:
        """Skip a record of the parent's. The unmarked records before it were copies too."""
        state = self.state
        if record.session_id == parent and not self.is_withholding():
            return
        self.out.items = [item for item in self.out.items if isinstance(item, ev.Session)]
        state.forked_from, state.started, state.has_replied = parent, False, False
        state.context.directory = None
        state.branch_points.clear()
        self.release(_USER_SHELL)
        queue.forget_queue(self)

    def _on_user(self, record: Record) -> None:
        """Record a `user` record: results, a prompt, a summary, a `!` command or injected text."""
        if results := [block for block in record.blocks() if block.type == "tool_result"]:
            self._record_results(record, results)
            return
        raw, text = raw_text(record), user_text(record)
        self.expects_messages |= not raw and not text
        if self._copies.is_side_request and copied_history.is_side_request(raw):
            if not self.state.has_side_request:
                self._drop_copy(record, record.session_id)
            self.state.has_side_request = True
            if not copied_history.is_side_question(raw):
                return
        request = request_of(record, text)
        if record.is_compact_summary or (not request and text.startswith(SUMMARY_OPENING)):
            self._enter_session(record).say(ev.SUMMARY, record.key(), text)
        elif request:
            self._record_prompt(record, request)
        elif self._is_subagent and not self.state.started and text.startswith("<teammate-message"):
            self._record_prompt(record, Request(text))  # A teammate's first message is its task.
        elif text.startswith("<bash-input>"):
            self._open_turn(record)
            self.hold(_USER_SHELL, record)
            self._record_user_shell(record, None)
        elif text.startswith("<bash-std") and (typed := self.release(_USER_SHELL)):
            self._enter_session(record)
            self._record_user_shell(
                typed, text_in_tag(text, "bash-stdout") + text_in_tag(text, "bash-stderr")
            )
        else:
            queue.record_removed(self)
            follow_notifications(self, raw)
            if self.state.started and is_interruption(raw) and not record.is_sidechain:
                self.out.interrupted(record.key())

    def _record_prompt(self, record: Record, request: Request) -> None:
        has_waited = queue.note_prompt(self, request.text) or record.prompt_source == "queued"
        self.state.context.turn_id = record.prompt_id
        self._open_turn(record).prompt(
            record.key(),
            request.text,
            record.prompt_id,
            delegated=self._is_delegated(record),
            kind="queued" if has_waited and request.kind == "typed" else request.kind,
        )

    def _is_delegated(self, record: Record) -> bool:
        return bool(record.is_sidechain) or self._is_subagent

    def _open_turn(self, record: Record) -> Recorder:
        """Begin a turn, and return the recorder.

        A second prompt after the same record means that the user rewound to it, which is recorded.
        """
        out, points = self._enter_session(record), self.state.branch_points
        if record.parent_uuid and record.uuid and not record.is_sidechain:
            parent, own = fingerprint(record.parent_uuid), fingerprint(record.uuid)[:6]
            earlier, position = points.setdefault(parent, (own, out.position))
            if earlier != own:
                out.add(ev.REWOUND, record.uuid, rewound_to=position)
            if len(points) > _MAX_BRANCH_POINTS:
                del points[next(iter(points))]
        return out

    def _record_user_shell(self, typed: Record, output: str | None) -> None:
        """Record a command that the person ran with `!`."""
        command = text_in_tag(user_text(typed), "bash-input")
        self.out.finished(user_shell(typed.key(), command), output)

    def _record_results(self, record: Record, results: list[Block]) -> None:
        """Record each tool result, and the words that the person typed when approving the call."""
        state = self.state
        for result in results:
            call_id = result.tool_use_id
            call_record = self.held.get(call_id)
            if not call_record and state.forked_from and not state.has_replied:
                return
            self._enter_session(record)
            call = (
                call_record.call(call_id) if call_record else claude_call(call_id, "unknown", None)
            )
            record_result(self, call, result, record)
            if all(call_id != running for running, _ in state.background.values()):
                self.release(call_id)
        if words := words_beside_results(record):
            self.out.prompt(record.key(), words, kind="feedback")

    def _on_attachment(self, record: Record, attachment: Attachment) -> None:
        if record.is_queued_message():
            text, request = text_of(attachment.prompt), queued_request(attachment)
            is_new = queue.note_attachment(self, text, is_prompt=bool(request))
            if not request:
                follow_notifications(self, text)
            elif is_new:
                kind = "queued" if request.kind == "typed" else request.kind
                delegated = self._is_delegated(record)
                self._enter_session(record).prompt(
                    record.key(), request.text, delegated=delegated, kind=kind
                )
        elif attachment.type == "model_call" and not self.source.is_transcript:
            # This request, such as a compaction's, has no position in the conversation.
            self.out.at(record.timestamp)
            self.out.use_model(as_object(attachment.sent).get("model"))
            self.out.position = 0
            self.state.context.directory = record.cwd
            response = as_object(attachment.came)
            request_id, usage = as_text(response.get("requestId")), as_object(response.get("usage"))
            record_usage(self.out, record.key(), request_id, usage)

"""One Claude Code transcript, record by record."""

import os
from functools import cached_property
from pathlib import Path

from ....core import event as ev
from ....core.decoding import as_int, as_object, as_text, decode, text_of
from ....core.ids import fingerprint
from ....core.recorder import Recorder
from ....core.tools import tool_call, user_shell
from ..documents import read_whole
from ..jsonl import Log, LogState
from .prompts import is_prompt, queued_prompt, tagged, user_text
from .records import BOOKKEEPING, Attachment, Block, Record
from .results import record_result
from .usage import has_extras, record_cost_state, record_usage

_MOST_BRANCH_POINTS = 100
_USER_SHELL = "!"


class State(LogState, kw_only=True, omit_defaults=True):
    started: bool = False
    has_replied: bool = False
    """A reply of its own has come, so any history that a fork copied is over."""
    forked_from: str | None = None
    reply_id: str = ""
    reply_output: int = 0
    branch_points: dict[str, tuple[str, int]] = {}
    """By the record that each recent prompt followed: that prompt, and its position."""


class Transcript(Log[Record, State]):
    record_type = Record
    state_type = State

    def is_withholding(self) -> bool:
        return not self.state.has_replied and self.source.is_transcript

    def finish(self) -> None:
        # The file that names a subagent can come after its first records.
        if self._is_subagent and self.state.started:
            self.out.describe(title=self._subagent_title())

    def handle(self, record: Record) -> None:
        match record.type:
            case "assistant" if self.source.is_transcript:
                self._assistant(record)
            case "user" if self.source.is_transcript:
                self._user(record)
            case "attachment" if record.attachment:
                self._attachment(record, record.attachment)
            case "custom-title":
                self.out.describe(title=record.custom_title, rank=ev.CHOSEN_TITLE)
            case "ai-title" | "summary":
                self.out.describe(title=record.ai_title or as_text(record.summary))
            case "cost-state" if self.source.is_transcript:
                record_cost_state(self.out, record)
            case "system":
                self.out.at(record.timestamp)
            case other:
                if other not in BOOKKEEPING and self.source.is_transcript:
                    self.progress.unknown("record type", other)

    @cached_property
    def _is_subagent(self) -> bool:
        folder, name = os.path.split(self.source.path)
        return name.startswith("agent-") or os.path.basename(folder) == "subagents"

    def _own(self, record: Record) -> Recorder:
        """The recorder, set to a record that is this session's own."""
        out, state, context = self.out, self.state, self.state.context
        out.at(record.timestamp)
        context.version = record.version or context.version
        named = record.agent_id if self._is_subagent else record.session_id
        if named and named != context.session_id:
            # Older releases began a resumed session with the old one's records, under its id.
            context.session_id, context.directory, state.started = named, None, False
        branch = record.git_branch or context.branch
        if not state.started or branch != context.branch or (record.cwd and not context.directory):
            context.directory, context.branch = context.directory or record.cwd, branch
            if self._is_subagent:
                out.describe(parent=record.session_id)
            else:
                out.describe(parent=state.forked_from, relation="fork")
        if not state.started:
            state.started = True
            out.start()
        return out

    def _subagent_title(self) -> str | None:
        try:
            meta = decode(read_whole(Path(self.source.path).with_suffix(".meta.json")))
        except (OSError, ValueError, RecursionError):
            return None
        return as_text(as_object(meta).get("description"))

    def _assistant(self, record: Record) -> None:
        state, message = self.state, record.body()
        copied_from = None if self._is_subagent else record.request_session_id
        if copied_from not in (None, record.session_id):
            self._drop_copy(copied_from)
            return
        if message.model == "<synthetic>":
            if record.is_api_error_message:
                self._own(record).say(ev.ERROR, _key(record), user_text(record))
            return
        out = self._own(record)
        out.use_model(message.model)
        state.has_replied = True
        for index, block in enumerate(record.blocks()):
            if block.type == "text":
                out.say(ev.MESSAGE, f"{_key(record)}:{index}", block.text)
            elif block.type == "thinking":
                out.say(ev.REASONING, f"{_key(record)}:{index}", block.thinking)
            elif block.type == "tool_use":
                self.hold(block.id, record)
                out.called(tool_call(block.id, block.name, block.input))
            else:
                self.expects_messages = True
        # Each line of a reply repeats its usage, and the output count may still be rising.
        reply_id = message.id or _key(record)
        output = as_int((message.usage or {}).get("output_tokens")) or 0
        has_grown = reply_id != state.reply_id or output > state.reply_output
        if message.usage and (has_grown or has_extras(message.usage)):
            state.reply_id, state.reply_output = reply_id, output
            record_usage(out, reply_id, record.request_id, message.usage)

    def _drop_copy(self, parent: str | None) -> None:
        """A fork replays its parent's records under the same uuids; the parent owns them."""
        self.out.items = [item for item in self.out.items if isinstance(item, ev.Session)]
        self.state.forked_from, self.state.started, self.state.has_replied = parent, False, False
        self.state.context.directory = None
        self.state.branch_points.clear()
        self.release(_USER_SHELL)

    def _user(self, record: Record) -> None:
        results = [block for block in record.blocks() if block.type == "tool_result"]
        for block in results:
            self._result(record, block)
        text = "" if results else user_text(record)
        if not text:
            self.expects_messages |= not results
            return
        if record.is_compact_summary:
            self._own(record).say(ev.SUMMARY, _key(record), text)
        elif is_prompt(record, text):
            self.state.context.turn_id = record.prompt_id
            self._open_turn(record).prompt(
                _key(record), text, record.prompt_id, delegated=self._is_delegated(record)
            )
        elif text.startswith("<bash-input>"):
            self._open_turn(record)
            self.hold(_USER_SHELL, record)
            self._user_shell(record, None)
        elif text.startswith("<bash-std") and (typed := self.release(_USER_SHELL)):
            self._own(record)
            self._user_shell(typed, tagged(text, "bash-stdout") + tagged(text, "bash-stderr"))

    def _is_delegated(self, record: Record) -> bool:
        return bool(record.is_sidechain) or self._is_subagent

    def _open_turn(self, record: Record) -> Recorder:
        """A second prompt after the same record means that the user rewound to it."""
        out, points = self._own(record), self.state.branch_points
        if record.parent_uuid and record.uuid and not record.is_sidechain:
            parent, own = fingerprint(record.parent_uuid), fingerprint(record.uuid)[:6]
            earlier, position = points.setdefault(parent, (own, out.position))
            if earlier != own:
                out.add(ev.REWOUND, record.uuid, rewound_to=position)
            if len(points) > _MOST_BRANCH_POINTS:
                del points[next(iter(points))]
        return out

    def _user_shell(self, typed: Record, output: str | None) -> None:
        command = tagged(user_text(typed), "bash-input")
        self.out.finished(user_shell(_key(typed), command), output)

    def _result(self, record: Record, result: Block) -> None:
        call_id = result.tool_use_id
        asked = self.release(call_id)
        for block in asked.blocks() if asked else ():
            if block.id == call_id:
                call = tool_call(call_id, block.name, block.input)
                break
        else:
            if self.state.forked_from and not self.state.has_replied:
                return
            call = tool_call(call_id, "unknown", None)
        record_result(self._own(record), call, result, record)

    def _attachment(self, record: Record, attachment: Attachment) -> None:
        if attachment.type == "queued_command" and (text := queued_prompt(attachment)):
            self._own(record).prompt(_key(record), text, delegated=self._is_delegated(record))
        elif attachment.type == "model_call" and not self.source.is_transcript:
            # A request on the side, such as a compaction's. It has no place in the conversation.
            self.out.at(record.timestamp)
            self.out.use_model(as_object(attachment.sent).get("model"))
            self.out.position = 0
            self.state.context.directory = record.cwd
            came = as_object(attachment.came)
            request_id, usage = as_text(came.get("requestId")), as_object(came.get("usage"))
            record_usage(self.out, _key(record), request_id, usage)


def _key(record: Record) -> str:
    if record.uuid:
        return record.uuid
    blocks = record.blocks() if record.message else []
    content = [block.text or block.thinking or block.id for block in blocks]
    queued = text_of(record.attachment and record.attachment.prompt)
    return fingerprint("\n".join([str(record.timestamp), *content, queued]))

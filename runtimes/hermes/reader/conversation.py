"""Turn the messages of one Hermes session into events."""

from ....core import log
from ....core.model import event as ev
from ....core.model.decoding import as_text
from ...base.deletions import mark_superseded, note_deletions, position_of
from ...base.reader import Progress, Source
from ...base.recorder import Context, Recorder
from .calls import Calls
from .copied_history import copied_indexes
from .database import StoredSession
from .prompts import input_in
from .rows import Message, message_of
from .usage import record_usage

_FAILED_TURN = (
    "I apologize, but I encountered repeated errors: ",
    "I apologize, but I encountered an error while processing the model response: ",
)


class Conversation:
    """One pass over a session's messages."""

    def __init__(self, source: Source, stored: StoredSession, progress: Progress) -> None:
        self.stored, self.progress = stored, progress
        self._source_key = source.key
        directory, branch = (as_text(stored.header.get(name)) for name in ("cwd", "git_branch"))
        context = Context(source.session_id, directory=directory, branch=branch)
        self.out = Recorder(source.harness, context, times=progress.times)
        self.out.at(source.modified)
        self._parent = as_text(stored.header.get("parent_session_id"))
        self._calls = Calls(self.out)

    def items(self) -> list[ev.Item]:
        out, header = self.out, self.stored.header
        out.at(header.get("started_at"))
        out.use_model(header.get("model"))
        relation = "fork" if self.stored.is_fork else "subagent"
        out.describe(title=as_text(header.get("title")), parent=self._parent, relation=relation)
        out.start()
        messages = [message_of(row) for row in self.stored.messages]
        inherited = [message_of(row) for row in self.stored.inherited]
        copies = copied_indexes(header, inherited, messages)
        for index, message in enumerate(messages):
            out.position, first = position_of(index), len(out.items)
            out.at(message.row.get("timestamp"))
            self.progress.malformed += message.is_damaged
            if message.is_damaged:
                log.debug("skipped part of message %d of %s: not JSON", index, self._source_key)
            # A copy may have a new summary joined to it.
            if index not in copies or message.text:
                out.say(ev.SUMMARY, message.key, message.summary)
            if index not in copies:
                self._record_message(message)
            # A compaction makes rows inactive too, but what they record was not undone.
            if message.row.get("active") == 0 and not message.row.get("compacted"):
                mark_superseded(out, first)
        out.context.turn_id = None
        record_usage(out, header, self.stored.model_usage)
        note_deletions(out, self.progress, [(m.key, m.row.get("timestamp")) for m in messages])
        return out.take()

    def _record_message(self, message: Message) -> None:
        out, key, row, text = self.out, message.key, message.row, message.text
        match row.get("role"):
            case "user":
                self._calls.record_exit_notice(text)
                if (said := input_in(text)).text:
                    out.context.turn_id = key
                    delegated = bool(self._parent) and not self.stored.is_fork
                    out.prompt(key, said.text, delegated=delegated, kind=said.kind)
            case "assistant":
                out.say(ev.REASONING, key, as_text(row.get("reasoning")))
                out.say(ev.ERROR if text.startswith(_FAILED_TURN) else ev.MESSAGE, key, text)
            case "tool":
                self._calls.record_result(key, row, text)
            case "system" | "session_meta":
                pass
            case other:
                log.debug("skipped row %s of %s: unknown role", row["rowid"], self._source_key)
                self.progress.unknown("role", other)
        for index, asked in enumerate(message.calls):
            self._calls.record_call(asked, f"{key}:{index}")

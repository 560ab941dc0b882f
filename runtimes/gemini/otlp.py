"""Map Gemini CLI's OTLP logs and token counter to events.

Nothing in them has an id that the transcript has too.
"""

from typing import Any

from ...core.model import event as ev
from ...core.model.decoding import as_int, as_object
from ...core.model.ids import UNSHARED
from ..base.otlp_mapper import Mapper, is_false
from ..base.otlp_record import OtlpRecord
from ..base.tools import tool_call
from .prompts import prompt_in

_PREFIX = "gemini_cli."
_NOISE = (
    *("config", "ripgrep_fallback", "startup_stats", "model_routing", "edit_strategy"),
    *("api_request", "file_operation", "plan.approval_mode_duration", "gen_ai."),
)
_TOKEN_ATTRIBUTES = {
    "input": "input_token_count",
    "output": "output_token_count",
    "cache": "cached_content_token_count",
    "thought": "thoughts_token_count",
    "tool": "tool_token_count",
}


class Gemini(Mapper):
    def version_of(self, record: OtlpRecord) -> None:
        """Return no version, because `service.version` is that of Node."""

    def log(self, record: OtlpRecord) -> None:
        name = record.name.removeprefix(_PREFIX)
        if name == "api_response":
            tokens = {kind: record.count(key) for kind, key in _TOKEN_ATTRIBUTES.items()}
            self.enter(record).usage(record.digest(), UNSHARED, **self.counts_of(tokens))
        elif name == "tool_call":
            self._record_call(record)
        elif name == "user_prompt":
            self._record_prompt(record)
        elif name == "api_error":
            error = record.text("error", "error.message") or name
            self.enter(record).say(ev.ERROR, record.digest(), error)
        elif name.startswith(_NOISE):
            self.drop()
        else:
            super().log(record)

    def span(self, record: OtlpRecord) -> None:
        """Drop the span, which only times what the logs already report."""
        self.drop()

    def point(self, record: OtlpRecord) -> None:
        if record.name == f"{_PREFIX}token.usage":
            self.gather_tokens(record)
        else:
            self.drop()

    def counts_of(self, tokens: dict[str, int]) -> dict[str, Any]:
        given, output, cached, thought, tool = (tokens.get(kind, 0) for kind in _TOKEN_ATTRIBUTES)
        return {
            "fresh": given - cached + tool,
            "output": output + thought,
            "cache_read": cached,
            "reasoning": thought,
        }

    def _record_prompt(self, record: OtlpRecord) -> None:
        self.enter(record)
        if not (text := record.text("prompt")):
            self.prompt(record.digest(), None, UNSHARED)
        elif prompt := prompt_in([text]):
            self.prompt(record.digest(), prompt.text, UNSHARED, kind=prompt.kind)
        else:
            self.drop()

    def _record_call(self, record: OtlpRecord) -> None:
        out, given = self.enter(record), record.attributes
        name = record.text("function_name") or "unknown"
        call = tool_call(record.digest(), name, given.get("function_args"))
        if given.get("tool_type") == "mcp":
            call.kind, call.mcp_server, call.mcp_tool = "mcp", record.text("mcp_server_name"), name
        out.called(call)
        if decision := record.text("decision"):
            self.decided(call, None, allowed=decision != "reject")
        if decision == "reject":
            out.failed(call, record.text("error"))
            return
        out.finished(
            call,
            record.text("error"),
            failed=is_false(given.get("success")),
            exit_code=as_int(as_object(given.get("metadata")).get("exitCode")),
            duration_ms=record.duration_ms(),
        )


MAPPER = Gemini

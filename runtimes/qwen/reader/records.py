"""Define the shape of a line of a Qwen Code transcript."""

from typing import Any

import msgspec

from ....core.model.decoding import Json, as_object, as_text
from ....core.model.ids import fingerprint
from ...base.tools import ToolCall, tool_call
from ...gemini.reader.parts import parts_of


class Record(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    timestamp: Any = None
    provenance: str | None = None
    is_sidechain: bool | None = None
    forked_from: Json | None = None
    cwd: str | None = None
    git_branch: str | None = None
    version: str | None = None
    model: str | None = None
    message: Json | None = None
    usage_metadata: Json | None = None
    tool_call_result: Json | None = None
    system_payload: Any = None

    def parts(self) -> list[Json]:
        return parts_of((self.message or {}).get("parts"))

    def key(self) -> str:
        return self.uuid or fingerprint(f"{self.timestamp} {self.message}")

    def calls(self) -> list[ToolCall]:
        return [
            tool_call(
                as_text(asked.get("id")) or f"{self.key()}:{index}",
                as_text(asked.get("name")) or "unknown",
                asked.get("args"),
            )
            for index, part in enumerate(self.parts())
            if (asked := as_object(part.get("functionCall")))
        ]

    def responses(self) -> list[tuple[str, Json]]:
        """Return the results that the record holds, each with the id of its call."""
        fallback_id = as_text((self.tool_call_result or {}).get("callId")) or self.key()
        return [
            (as_text(answer.get("id")) or fallback_id, as_object(answer.get("response")))
            for part in self.parts()
            if (answer := as_object(part.get("functionResponse")))
        ]

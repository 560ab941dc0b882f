"""Older forks and subagents open with a copy of their parent's history, and mark no end to it."""

from functools import cached_property
from pathlib import Path

import msgspec

from ....core.decoding import UNUSABLE, as_object, decode
from ....core.ids import fingerprint
from ..files import walk
from ..lines import open_lines
from . import FOLDERS, named_ids
from .records import Line, Payload

_LINE = msgspec.json.Decoder(Line)


class Parent:
    def __init__(self, session_id: str, child_path: str) -> None:
        self._session_id = session_id
        self._child_path = Path(child_path)

    @cached_property
    def history(self) -> list[str]:
        """The signatures of the parent's records, in order. Empty if its file is gone."""
        folders = self._child_path.parents
        root = next((folder.parent for folder in folders if folder.name in FOLDERS), folders[0])
        return [
            signature
            for folder in FOLDERS
            for path, _ in walk(root / folder, self._is_its_file, [])
            for signature in _signatures(path)
        ]

    def _is_its_file(self, name: str) -> bool:
        return named_ids(name)[0] == self._session_id


def signature_of(payload: Payload) -> str | None:
    """What a record has in common with its copy. None for one that proves nothing either way."""
    match payload.type:
        case "task_started":
            content = payload.turn_id
        case "user_message" | "agent_message":
            content = payload.message
        case "message" if payload.role in ("user", "assistant"):
            content = payload.typed_text()
        case "token_count":
            total = as_object(as_object(payload.info).get("total_token_usage"))
            content = total and (total.get("input_tokens"), total.get("output_tokens"))
        case _:
            content = payload.call_id or payload.response_id or as_object(payload.item).get("id")
    return fingerprint(f"{payload.type} {content}") if content else None


def _signatures(path: str) -> list[str]:
    signatures: list[str | None] = []
    with open_lines(path) as file:
        for line in file:
            try:
                signatures.append(signature_of(decode(line, _LINE).unwrapped()[1]))
            except UNUSABLE:
                continue
    return list(filter(None, signatures))

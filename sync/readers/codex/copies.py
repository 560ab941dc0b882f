"""Forks and subagents can open with a copy of their parent's history. Older ones mark no end."""

from functools import cached_property
from pathlib import Path

import msgspec

from ....core.decoding import UNUSABLE, as_object, decode
from ....core.ids import fingerprint
from ..files import walk
from ..lines import open_lines, pieces_of
from . import FOLDERS, named_ids
from .records import Line, Payload

_LINE = msgspec.json.Decoder(Line)


class Parent:
    def __init__(self, session_id: str, child_id: str, child_path: str) -> None:
        self._session_id = session_id
        self._child_id = child_id
        self._child_path = Path(child_path)

    def follow(self, copied: int, payload: Payload) -> int | None:
        """How far into the parent's history a copy is after this record. None if it is over."""
        if not (signature := _signature_of(payload)):
            return copied
        if self._history:
            try:
                return self._history.index(signature, copied) + 1
            except ValueError:
                return None
        if payload.type == "task_started":
            # The parent's file is gone, but a copy keeps the ids of its turns.
            return 1 if _is_older(str(payload.turn_id), self._child_id) else None
        return copied or None

    def has(self, payload: Payload) -> bool:
        return _signature_of(payload) in self._history

    @cached_property
    def _history(self) -> list[str]:
        """The signatures of the parent's records, in order. Empty if its file is gone."""
        from zstandard import ZstdError

        folders = self._child_path.parents
        root = next((folder.parent for folder in folders if folder.name in FOLDERS), folders[0])
        try:
            return [
                signature
                for folder in FOLDERS
                for path, _ in walk(root / folder, self._is_its_file, [])
                if Path(path) != self._child_path
                for signature in _signatures(path)
            ]
        except (OSError, ZstdError):
            return []

    def _is_its_file(self, name: str) -> bool:
        return named_ids(name)[0] == self._session_id


def _is_older(one: str, other: str) -> bool:
    """Only version 7 UUIDs sort by age. With any other id, nothing is given up as a copy."""
    return one[13:15] == other[13:15] == "-7" and one < other


def _signature_of(payload: Payload) -> str | None:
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
        for line in pieces_of(file):
            try:
                signatures.append(_signature_of(decode(line, _LINE).unwrapped()[1]))
            except UNUSABLE:
                continue
    return list(filter(None, signatures))

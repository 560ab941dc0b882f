"""Forks and subagents can open with a copy of their parent's history. Older ones mark no end."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

from ....core.model.decoding import BAD_DATA, as_object, decode
from ....core.model.ids import fingerprint
from ...base.files import walk
from ...base.lines import open_lines, pieces_of
from . import FOLDERS, named_ids
from .records import Line, Payload

_MAX_CANDIDATES = 64
_LINE = msgspec.json.Decoder(Line)


class Parent:
    def __init__(self, session_id: str, child_id: str, child_path: str) -> None:
        self._session_id = session_id
        self._child_id = child_id
        self._child_path = Path(child_path)

    def follow(self, copied: int, payload: Payload, *, in_copied_turn: bool) -> int | None:
        """How far into the parent's history a copy is after this record. None if it is over."""
        if not (signature := _signature_of(payload)):
            return copied
        with suppress(ValueError):
            return self._history.index(signature, copied) + 1
        # The parent's file may be gone or rewritten, but a copy keeps the ids of its turns.
        if payload.type == "task_started":
            return copied or 1 if is_older(str(payload.turn_id), self._child_id) else None
        return copied if in_copied_turn else None

    def has(self, payload: Payload) -> bool:
        return _signature_of(payload) in self._history

    @cached_property
    def _history(self) -> list[str]:
        """The signatures of the parent's records, in order. Empty if its file is gone."""
        return [
            signature
            for path in _rollouts_beside(self._child_path)
            if named_ids(path)[0] == self._session_id
            for signature in _signatures(path)
        ]


def maker_of(turn: Payload, session_id: str, path: str) -> str | None:
    """Find the session that made a turn which is older than the session whose file it opens."""
    turn_id, signature = str(turn.turn_id), _signature_of(turn)
    if not is_older(turn_id, session_id):
        return None
    others = ((named_ids(other)[0], other) for other in _rollouts_beside(Path(path)))
    earlier = sorted((each for each in others if is_older(each[0], turn_id)), reverse=True)
    makers = (maker for maker, file in earlier[:_MAX_CANDIDATES] if signature in _signatures(file))
    return next(makers, None)


def _rollouts_beside(path: Path) -> Iterator[str]:
    root = next((folder.parent for folder in path.parents if folder.name in FOLDERS), path.parent)
    for folder in FOLDERS:
        for other, _ in walk(root / folder, lambda name: bool(named_ids(name)[0]), []):
            if Path(other) != path:
                yield other


def is_older(one: str, other: str) -> bool:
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
    from zstandard import ZstdError

    signatures: list[str | None] = []
    with suppress(OSError, ZstdError), open_lines(path) as file:
        for line in pieces_of(file):
            try:
                signatures.append(_signature_of(decode(line, _LINE).unwrapped()[1]))
            except (ValueError, *BAD_DATA):
                continue
    return list(filter(None, signatures))

"""Recognises the history that a fork or a subagent has copied from its parent.

Older releases do not mark where the copy ends, so it is compared with the parent's rollout.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from ....core import log
from ....core.model.decoding import BAD_DATA, as_object, decode
from ....core.model.ids import fingerprint
from ...base.checksums import FileStatus
from ...base.files import walk
from ...base.lines import bounded_lines, open_lines
from .. import FOLDERS, named_ids
from .records import Line, Payload

_MAX_CANDIDATES = 64
_LINE = msgspec.json.Decoder(Line)


class ParentHistory:
    """The history of the session that a rollout may have copied."""

    def __init__(self, session_id: str, child_id: str, child_path: str) -> None:
        self._session_id = session_id
        self._child_id = child_id
        self._child_path = Path(child_path)

    def follow(self, copied: int, payload: Payload, *, in_copied_turn: bool) -> int | None:
        """Return the copy's index in this history after the record, or None if the copy is over."""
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
        """Return the signatures of the parent's records in order, or none if its file is gone."""
        return [
            signature
            for path in _other_rollouts(self._child_path)
            if named_ids(path)[0] == self._session_id
            for signature in _signatures(path)
        ]


def session_that_made(turn: Payload, session_id: str, path: str) -> str | None:
    """Find the session that made a turn which is older than the session whose file it opens."""
    turn_id, signature = str(turn.turn_id), _signature_of(turn)
    if not is_older(turn_id, session_id):
        return None
    others = ((named_ids(other)[0], other) for other in _other_rollouts(Path(path)))
    earlier = sorted((each for each in others if is_older(each[0], turn_id)), reverse=True)
    origins = (
        origin for origin, file in earlier[:_MAX_CANDIDATES] if signature in _signatures(file)
    )
    return next(origins, None)


def _other_rollouts(path: Path) -> Iterator[str]:
    """Yield the other rollouts, live and archived, in the Codex folder that holds this one."""
    root = next((folder.parent for folder in path.parents if folder.name in FOLDERS), path.parent)
    for folder in FOLDERS:
        for other, _ in walk(root / folder, lambda name: bool(named_ids(name)[0]), []):
            if Path(other) != path:
                yield other


def is_older(one: str, other: str) -> bool:
    """Return whether the first id was made before the second.

    Only version 7 UUIDs sort by age. Any other id gives False, so nothing is dropped as a copy.
    """
    return one[13:15] == other[13:15] == "-7" and one < other


def _signature_of(payload: Payload) -> str | None:
    """Return what a record shares with its copy, or None if it proves nothing either way."""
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
    try:
        return _read_signatures(path, astuple(FileStatus.of(path)))
    except OSError as error:
        log.debug("skipped %s: %s", path, type(error).__name__)
        return []


@lru_cache(8)
def _read_signatures(path: str, status: tuple[int, ...]) -> list[str]:
    """Read a file once for all of its children. `status` makes a changed file be read again."""
    from zstandard import ZstdError

    signatures: list[str | None] = []
    try:
        with log.timed(f"searching {path} for copied records"), open_lines(path) as file:
            for line in bounded_lines(file):
                with suppress(ValueError, *BAD_DATA):
                    signatures.append(_signature_of(decode(line, _LINE).unwrapped()[1]))
    except ZstdError as error:
        log.debug("skipped the rest of %s: %s", path, type(error).__name__)
    return list(filter(None, signatures))

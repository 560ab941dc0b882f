"""The `jsonl` destination, which writes agent-beacon's log for the shippers that read it."""

from itertools import pairwise, takewhile
from pathlib import Path

from ...core.config.destinations import JsonlForward
from ...core.fs.files import cannot_write, expanded, private_folder
from ...core.fs.layout import beacon_home
from ...core.fs.locks import locked
from ...core.model.decoding import Json
from ...core.model.text import to_json
from ...core.model.to_agent_beacon import to_agent_beacon
from ...store.change_feed import Changed, Changes
from ..appending import appending


class JsonlLog:
    """A log file with one line for each event, which is rotated when it is full."""

    batch_size = 4000

    def __init__(self, forward: JsonlForward) -> None:
        self._forward = forward
        self._path = beacon_home() / expanded(forward.path)

    def send(self, changes: Changes) -> None:
        self._append([self._line(each) for each in changes.events])

    def probe(self) -> None:
        self._append([])

    def close(self) -> None:
        pass

    def _line(self, changed: Changed) -> bytes:
        record: Json = to_agent_beacon(changed.event) | {"sequence": changed.revision}
        record.setdefault("content", {})["retention"] = self._forward.retention
        record["content"]["included"] = self._forward.retention == "full"
        return f"{to_json(record)}\n".encode()

    def _append(self, lines: list[bytes]) -> None:
        private_folder(self._path.parent)
        # agent-beacon's writers take the same lock, so both can share one log.
        with locked(Path(f"{self._path}.lock"), 2):
            try:
                while lines := self._write_what_fits(lines):
                    self._rotate()
            except OSError as error:
                raise cannot_write(self._path, error) from error

    def _write_what_fits(self, lines: list[bytes]) -> list[bytes]:
        """Append lines until the file is full, and return those that are left."""
        with appending(self._path) as file:
            size, written = file.tell(), 0
            for line in lines:
                if size and size + len(line) > self._forward.max_bytes:
                    break
                size += file.write(line)
                written += 1
        return lines[written:]

    def _rotate(self) -> None:
        names = [
            self._path,
            *(Path(f"{self._path}.{n + 1}") for n in range(self._forward.rotations)),
        ]
        # Stop at the first gap, since a rotation that was killed has already moved the rest.
        moves = list(takewhile(lambda move: move[0].exists(), pairwise(names)))
        for newer, older in reversed(moves):
            newer.replace(older)


open_destination = JsonlLog

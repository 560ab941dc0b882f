"""agent-beacon's log: a line for each event, rotated, for the shippers that read it."""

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
        wire: Json = to_agent_beacon(changed.event) | {"sequence": changed.revision}
        wire.setdefault("content", {})["retention"] = self._forward.retention
        wire["content"]["included"] = self._forward.retention == "full"
        return f"{to_json(wire)}\n".encode()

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
        """Returns the rest."""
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
        # Only up to the first gap: a rotation that was killed has moved the rest already.
        moves = list(takewhile(lambda move: move[0].exists(), pairwise(names)))
        for newer, older in reversed(moves):
            newer.replace(older)


open_destination = JsonlLog

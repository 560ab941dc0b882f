"""Tracks where recent turns and prompts began, for results that come late and for rewinds."""

import msgspec

_MAX_REMEMBERED = 32


class Turns(msgspec.Struct, omit_defaults=True):
    """The positions of recent turns and prompts, and the state of the current turn."""

    starts: dict[str, int] = {}
    prompt_starts: list[int] = []
    last_prompt: str | None = None
    prompted_turn: str | None = None
    opener: str | None = None
    is_running: bool = False
    last_error: str | None = None
    """The fingerprint of the last error of this turn."""

    def begin(self, turn_id: str, position: int) -> None:
        self.starts.setdefault(turn_id, position)
        if len(self.starts) > _MAX_REMEMBERED:
            del self.starts[next(iter(self.starts))]

    def start_after(self, turn_id: str) -> int | None:
        """Return the position at which the next turn began, if one has."""
        turns = list(self.starts)
        return self.starts[turns[turns.index(turn_id) + 1]] if turn_id in turns[:-1] else None

    def note_prompt(self, key: str, turn_id: str | None, position: int) -> bool:
        """Note a prompt. Return True if it opened the turn, and False if it joined it."""
        if key != self.last_prompt:
            self.prompt_starts = [*self.prompt_starts[-_MAX_REMEMBERED:], position]
        if turn_id != self.prompted_turn:
            self.prompted_turn, self.opener = turn_id, key
        self.last_prompt = key
        return key == self.opener

    def roll_back(self, count: int) -> int | None:
        """Forget the last `count` prompts, and return the position of the first of them."""
        if count < 1 or not (taken := self.prompt_starts[-count:]):
            return None
        del self.prompt_starts[-count:]
        return taken[0]

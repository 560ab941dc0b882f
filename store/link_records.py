"""Keeps two files about links beside the store, so that they can be read without it."""

from datetime import datetime
from typing import NamedTuple

from ..core.fs.layout import continuations_path, link_choices_path
from ..core.fs.state import CacheFile, RecordFile, load_state, save_state
from ..core.model.event import SessionKey
from ..core.model.links import Kind


class Pair(NamedTuple):
    """The two sessions of a link."""

    source: SessionKey
    target: SessionKey


class LinkChoices(RecordFile, kw_only=True):
    """The links that the user added or removed. They also apply to a restored or new store."""

    version: int = 1
    linked: list[tuple[Pair, Kind]] = []
    unlinked: set[Pair] = set()

    @classmethod
    def load(cls) -> "LinkChoices":
        return load_state(link_choices_path(), cls)

    def choose(self, pair: Pair, kind: Kind | None) -> None:
        """Record that the pair has a link of this kind, or with None, that it has no link."""
        self.linked = [each for each in self.linked if each[0] != pair]
        self.unlinked.discard(pair)
        if kind:
            self.linked.append((pair, kind))
        else:
            self.unlinked.add(pair)
        save_state(link_choices_path(), self)


class Continuations(CacheFile, kw_only=True):
    """The store's continuations, oldest first. A brief can use them while the store is busy."""

    version: int = 1
    links: list[tuple[Pair, datetime]] = []

    @classmethod
    def load(cls) -> "Continuations":
        return load_state(continuations_path(), cls)

    def save(self) -> None:
        if self != self.load():
            save_state(continuations_path(), self)

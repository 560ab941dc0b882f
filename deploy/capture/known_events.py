"""Decides which hook events may go in a settings file, for an agent that rejects unknown ones."""

from collections.abc import Collection, Iterable

from ...runtimes.base.settings import HookHistory
from .piece import Place
from .versions import Copy


class KnownEvents:
    """The events that the oldest copy of an agent knows."""

    def __init__(self, history: HookHistory, copy: Copy, place: Place) -> None:
        self._history = history
        self.is_certain = copy.version is not None
        self._name = copy.described(place.runtime.title)
        self._version = copy.version or history.assumed
        self._is_shared = place.folder != place.user_folder

    def unknown(self, events: Iterable[str]) -> list[str]:
        """Return those of the events that this machine's agent may not know."""
        since = self._history.since
        return [event for event in events if event in since and since[event] > self._version]

    def wanted(self) -> list[str]:
        """Return the events to install."""
        # A project's file goes to other people's machines, whose versions are unknown.
        return self.essential() if self._is_shared else self._known(self._history.since)

    def essential(self) -> list[str]:
        """Return the oldest events, which every install has."""
        since = self._history.since
        return self._known(event for event in since if since[event] <= self._history.assumed)

    def harm(self, events: Iterable[str]) -> str | None:
        """Say what happens because a settings file names these events, or None if nothing does."""
        if not (unknown := ", ".join(self.unknown(events))):
            return None
        ignores = "ignores the whole file, with your deny rules and your own hooks"
        if not self.is_certain:
            return f"{unknown} may be unknown to {self._name}. An older version {ignores}"
        effect = ignores if self._version < self._history.tolerant_from else "warns as it starts"
        return f"{self._name} does not know {unknown}, so it {effect}"

    def update(self, installed: Collection[str]) -> str | None:
        """Say why installing again would change the events, or None if it would not."""
        wanted = self.wanted()
        if missing := [event for event in wanted if event not in installed]:
            return f"{self._name} also knows {', '.join(missing)}, for which Beacon has no hook"
        if newer := [e for e in self._history.since if e in installed and e not in wanted]:
            return (
                "someone who shares this project may have a version that does not know "
                f"{', '.join(newer)}, and ignores the whole file"
            )
        return None

    def note(self) -> str | None:
        """Say why an install leaves events out, unless it is for a project."""
        if self._is_shared or not (left_out := self.unknown(self._history.since)):
            return None
        return (
            f"No hook was added for {', '.join(left_out)}, to be safe with {self._name}. "
            "Once a newer version is installed, `beacon doctor --fix` adds what it knows."
        )

    def _known(self, events: Iterable[str]) -> list[str]:
        return [event for event in events if not self.unknown([event])]

"""Decides when one session saves a handoff, and when its tools are denied."""

import os
import shlex
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from ...core import log
from ...core.config.settings import load_config
from ...core.errors import BeaconError, reason
from ...core.fs.expiry import remove_expired
from ...core.fs.locks import Busy, locked
from ...core.fs.state import load_state, save_state
from ...runtimes.base.auto_handoff import AutoHandoff
from ...runtimes.base.lines import MAX_LINE_LENGTH, bounded_lines
from .context_window import Window
from .state_path import state_path

_INTERRUPTED = "the save was cut short"
_STATE_LIFETIME = timedelta(days=30)


class AutoStatus(msgspec.Struct, kw_only=True):
    """What `beacon handoff auto status` reports about a session."""

    harness: str
    session_id: str
    state: Literal["idle", "writing", "saved", "failed"]
    blocked: bool
    unblocked: bool
    tokens: int | None
    window: int | None
    threshold: int | None
    path: str | None
    pickup: str | None
    failure: str | None


class AutoSession(NamedTuple):
    """One session of an agent that has the automatic handoff."""

    agent: AutoHandoff
    id: str
    transcript: str | None
    """The transcript's path, or None until the agent has written one."""

    def status(self) -> AutoStatus:
        window = self._read_window()
        is_writing = self._is_saving()
        outcome = "failed" if window.failure else "saved" if window.note else "idle"
        return AutoStatus(
            harness=self.agent.harness,
            session_id=self.id,
            state="writing" if is_writing else outcome,
            blocked=window.blocked and _passed_threshold(window) is not None,
            unblocked=window.unblocked,
            tokens=window.tokens,
            window=window.size,
            threshold=_threshold(window),
            path=window.note,
            pickup=window.pickup,
            failure=None if is_writing else window.failure,
        )

    def denies_tools(self) -> Window | None:
        """Return the session's current window if its tools are blocked, and otherwise None."""
        window = self._read_window()
        if not window.blocked:
            # Saving the window lets the hook answer the next call without loading this module.
            with self._editing_window():
                return None
        return window if _passed_threshold(window) else None

    def unblock(self) -> None:
        with self._editing_window() as window:
            window.blocked, window.unblocked = False, True

    def save_at_threshold(self, directory: str) -> Window | None:
        """Save and block the tools, if the context has newly passed its threshold."""

        def is_due(window: Window) -> bool:
            if window.crossed or not (threshold := _passed_threshold(window)):
                return False
            window.crossed, window.may_rearm = threshold, False
            return True

        return self._save(directory, "the context passed its threshold", is_due, blocks=True)

    def save_before_compaction(self, directory: str) -> Window | None:
        """Lift any block, and save unless this window already has a save."""
        with self._editing_window() as window:
            window.blocked = False
        return self._save(directory, "a compaction was about to start", lambda w: not w.saved)

    def save_now(self, directory: str) -> Window:
        if not (window := self._save(directory, "the user asked for it", lambda _: True)):
            raise BeaconError(
                f"a handoff of {self.id} is being written already. "
                "`beacon handoff auto status` shows when it is saved."
            )
        if window.failure:
            # The user sees the error now, so the state need not keep it.
            with self._editing_window() as later:
                later.failure = None
            raise BeaconError(window.failure)
        return window

    def _save(
        self, directory: str, why: str, is_due: Callable[[Window], bool], blocks: bool = False
    ) -> Window | None:
        """Save if `is_due`, and return the window afterwards.

        Return None if no save was due, or if another is under way.
        """
        with ExitStack() as saving:
            with self._editing_window() as before:
                if self._is_saving() or not is_due(before):
                    return None
                saving.enter_context(locked(self._saving_lock, 1))
                # This failure stays on record if the agent kills the hook.
                before.failure = _INTERRUPTED
            try:
                from ..notes.auto_save import save_own_brief

                note = save_own_brief((self.agent.harness, self.id), directory, why)
            except Exception as error:
                log.failure(f"cannot save a handoff of {self.id}", error)
                with self._editing_window() as window:
                    window.failure = str(error) if isinstance(error, BeaconError) else reason(error)
                return window
            with self._editing_window() as window:
                window.note, window.failure = note.path, None
                window.pickup = f"beacon handoff prime {shlex.quote(note.project)}"
                if window.times_emptied == before.times_emptied:
                    window.saved = True
                    window.blocked |= blocks and not window.unblocked
            return window

    @property
    def _state_file(self) -> Path:
        return Path(state_path(self.agent.name, self.id))

    @property
    def _saving_lock(self) -> Path:
        return self._state_file.with_suffix(".saving")

    def _is_saving(self) -> bool:
        if not self._saving_lock.exists():
            return False
        # The lock is shared, so that two processes that only check do not see each other as a save.
        with suppress(Busy), locked(self._saving_lock, 0, shared=True):
            return False
        return True

    @contextmanager
    def _editing_window(self) -> Generator[Window]:
        """Yield the current window under its lock, and save it when the block ends."""
        with locked(self._state_file.with_suffix(".lock"), 10):
            if not self._state_file.exists():
                remove_expired(self._state_file.parent, _STATE_LIFETIME)
            window = self._read_window()
            yield window
            save_state(self._state_file, window)

    def _read_window(self) -> Window:
        """Load the saved window, and update it with what the transcript has gained since."""
        window = load_state(self._state_file, Window)
        # A compressed transcript belongs to a session that is not running.
        if not self.transcript or self.transcript.endswith(".zst"):
            return window
        try:
            with open(self.transcript, "rb") as file:
                name = os.path.basename(self.transcript)
                if name != window.transcript or file.seek(0, os.SEEK_END) < window.offset:
                    window.switch_transcript(name)
                file.seek(window.offset)
                for line in bounded_lines(file):
                    if not line.endswith(b"\n") and len(line) < MAX_LINE_LENGTH:
                        break
                    window.offset += len(line)
                    self.agent.note_line(window, line)
        except OSError as error:
            log.failure(f"cannot read {self.transcript}", error)
            window.tokens = None
        return window


def _threshold(window: Window) -> int | None:
    return load_config().auto_handoff.threshold(window.size) if window.size else None


def _passed_threshold(window: Window) -> int | None:
    """Return the threshold if the context has reached it, and otherwise None."""
    threshold = _threshold(window)
    return threshold if threshold and (window.tokens or 0) >= threshold else None

"""Decides which viewer of a terminal has control, and so may type and set the size.

Control belongs to a browser tab and not to its connection, so it outlasts a reload. The local user
keeps it until somebody takes it. A paired device must ask for it, and keeps it for a limited time.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from ..core import log
from ..core.config.settings import Remote
from ..core.errors import BeaconError
from ..core.model.decoding import Json
from ..core.remote.devices import Device
from ..core.remote.record import record
from .keys import Keys
from .viewer import Viewer

_CHECK_SECONDS = 0.5
# A change of page or a short disconnect takes less time than this.
_AWAY_SECONDS = 10
# Some terminals send a newline as their window closes, which takes control just before the SIGHUP.
_HANG_UP_SECONDS = 2
_READ_ONLY = "This device may only watch. To type, pair it again with beacon remote pair --write."
_NO_TAKEOVER = "This device may not take over, because allow_remote_terminal_takeover is false."
_NO_ACCESS = "This device may no longer use terminals."
_NO_CONTROL = "That was not typed, because you do not have control."

# The record waits for the disk. One thread keeps its entries in order.
_recorder = ThreadPoolExecutor(1)


@dataclass(frozen=True)
class Identity:
    """Who a viewer is. The viewers that one tab opens, one after another, have equal identities."""

    secret: str = field(default="", repr=False)
    """What the tab made up to be known by. It is never sent to anyone."""
    device: Device | None = None
    settings: Callable[[], Remote | None] = field(default=lambda: None, compare=False)
    """Returns the present settings for the device, or None if it may no longer use terminals."""

    def can_return(self) -> bool:
        """Return whether a later connection could be recognised. A shell's or script's cannot."""
        return bool(self.secret or self.device)


@dataclass
class _Claim:
    """One viewer's hold on control."""

    identity: Identity
    viewer: Viewer | None
    """This is None while the tab is not connected."""
    was_asked_for: bool
    taken_from: "_Claim | None" = None
    """The local claim to which a device's control returns."""
    began: float = field(default_factory=time.monotonic)
    last_key: float = field(default_factory=time.monotonic)
    left: float = 0.0


class Control:
    """The viewers of one terminal, and who has control. `on_change` is told of every change."""

    def __init__(self, terminal_id: str, on_change: Callable[[], None]) -> None:
        self._terminal_id, self._on_change = terminal_id, on_change
        self._identities: dict[Viewer, Identity] = {}
        self._keys: dict[Viewer, Keys] = {}
        self._claim: _Claim | None = None
        self._checking: asyncio.Task[None] | None = None
        self._was_in_a_browser = False
        self._lapse: tuple[Identity, str] | None = None
        """The device whose control lapsed last, and the reason to give it."""

    @property
    def controller(self) -> Viewer | None:
        """The viewer that has control, unless nobody has, or its tab is not connected."""
        return self._claim.viewer if self._claim else None

    def join(self, viewer: Viewer, identity: Identity, *, takes: bool) -> None:
        self._identities[viewer], self._keys[viewer] = identity, Keys()
        self._check_device()
        for claim in self._claims():
            if identity.can_return() and claim.identity == identity:
                claim.viewer = viewer
        if takes:
            self.take(viewer)
        elif not identity.device and self._is_free_for(viewer):
            self._claim = _Claim(identity, viewer, was_asked_for=False)
        self._was_in_a_browser |= viewer is self.controller and not viewer.is_shell
        if identity.device and not self._checking:
            self._checking = asyncio.create_task(self._keep_checking_devices())
        self._on_change()

    def leave(self, viewer: Viewer) -> None:
        identity = self._identities.pop(viewer)
        del self._keys[viewer]
        for claim in self._claims():
            if claim.viewer is viewer:
                # A duplicated tab has the same identity as its original.
                twins = [each for each, its in self._identities.items() if its == identity]
                claim.viewer = twins[-1] if twins and identity.can_return() else None
                claim.left = time.monotonic()
        if self._claim and not (self._claim.viewer or self._claim.identity.can_return()):
            self._release()
        self._check_device()
        self._on_change()

    def take(self, viewer: Viewer) -> None:
        """Give the viewer control, or send it a refusal."""
        self._check_device()
        if reason := self._why_not_take(viewer):
            viewer.notify("refused", reason=reason)
            return
        identity, before = self._identities[viewer], self._claim
        if before and identity.device and before.identity.device == identity.device:
            # A device cannot restart its clocks by asking again, even from another tab.
            before.identity, before.viewer = identity, viewer
        elif before and before.viewer is viewer:
            before.was_asked_for = True
        else:
            self._record_takeover(viewer)
            self._claim, self._lapse = _Claim(identity, viewer, was_asked_for=True), None
            if before and identity.device:
                self._claim.taken_from = before.taken_from if before.identity.device else before
        self._was_in_a_browser |= not viewer.is_shell
        self._on_change()

    def admit(self, viewer: Viewer, data: bytes) -> bytes:
        """Return the part of the input that may reach the program. A key can take control."""
        identity, keys = self._identities[viewer], self._keys[viewer]
        if identity.device:
            self._check_device()
        if self._claim and viewer is self._claim.viewer:
            if identity.device and keys.from_first_key(data, any_key=True):
                self._claim.last_key = time.monotonic()
            elif viewer.is_shell and not self._claim.was_asked_for and keys.from_first_key(data):
                self._claim.was_asked_for = True
            return data
        any_key = self._is_taken_by_any_key(viewer)
        if (any_key or viewer.is_shell) and (typed := keys.from_first_key(data, any_key=any_key)):
            self.take(viewer)
            return typed
        if not viewer.is_shell:
            viewer.notify("refused", reason=self._why_not_take(viewer) or _NO_CONTROL)
        return b""

    def may_hang_up(self, shell: Viewer) -> bool:
        """Return whether closing this shell should end the program.

        Once a browser has had control, that needs a sign that the user is back in the shell.
        """
        if not self._claim or self._claim.viewer is not shell:
            return False
        is_back = time.monotonic() - self._claim.began > _HANG_UP_SECONDS
        return not self._was_in_a_browser or (is_back and self._claim.was_asked_for)

    def described_to(self, viewer: Viewer) -> Json:
        """Return what a `control` notice tells this viewer."""
        identity = self._identities[viewer]
        return {
            "yours": viewer is self.controller,
            "holder": self._holder(),
            "cannot_take": self._why_not_take(viewer),
            "key_takes": self._is_taken_by_any_key(viewer),
            "lapsed": self._lapse[1] if self._lapse and self._lapse[0] == identity else None,
        }

    def _holder(self) -> Json | None:
        if not self._claim:
            return None
        device, viewer = self._claim.identity.device, self._claim.viewer
        kind = "device" if device else "shell" if viewer and viewer.is_shell else "browser"
        return {"kind": kind, "name": device.name if device else None, "connected": bool(viewer)}

    def _claims(self) -> list[_Claim]:
        return [each for each in (self._claim, self._claim and self._claim.taken_from) if each]

    def _local_viewers(self) -> list[Viewer]:
        return [viewer for viewer, identity in self._identities.items() if not identity.device]

    def _is_free_for(self, viewer: Viewer) -> bool:
        """Return whether this viewer could have control without taking it from anyone."""
        if not (claim := self._claim):
            return True
        if claim.viewer or claim.identity.device or set(self._local_viewers()) - {viewer}:
            return False
        if not self._identities[viewer].can_return():
            return True  # A script that is the only viewer has control without asking.
        return not claim.was_asked_for and time.monotonic() - claim.left > _AWAY_SECONDS

    def _is_taken_by_any_key(self, viewer: Viewer) -> bool:
        """A local key takes control from a device, and from a tab that is not connected."""
        if self._identities[viewer].device or not self._claim:
            return False
        return bool(self._claim.identity.device) or not self._claim.viewer

    def _why_not_take(self, viewer: Viewer) -> str | None:
        identity = self._identities[viewer]
        if not identity.device:
            return None
        if not identity.device.may_type:
            return _READ_ONLY
        if not (settings := identity.settings()):
            return _NO_ACCESS
        is_its_own = self._claim and self._claim.identity.device == identity.device
        if settings.allow_remote_terminal_takeover or is_its_own or self._is_free_for(viewer):
            return None
        return _NO_TAKEOVER

    def _release(self) -> None:
        """Return control to whom a device took it from, or else to the newest local viewer."""
        earlier, local = self._claim and self._claim.taken_from, self._local_viewers()
        if earlier and (earlier.viewer or earlier.identity.can_return()):
            was_asked_for = earlier.was_asked_for and earlier.identity.can_return()
            self._claim = _Claim(earlier.identity, earlier.viewer, was_asked_for, left=earlier.left)
        elif local:
            self._claim = _Claim(self._identities[local[-1]], local[-1], was_asked_for=False)
        else:
            self._claim = None

    def _check_device(self) -> None:
        """End a device's control if it is idle, has had its time, or has lost its access."""
        if not (claim := self._claim) or not claim.identity.device:
            return
        moment = time.monotonic()
        if not (settings := claim.identity.settings()):
            reason = _NO_ACCESS
        elif moment - claim.began > settings.control_ends_after().total_seconds():
            reason = f"Your control lapsed at its time limit of {settings.control_time_limit}."
        elif moment - claim.last_key > settings.control_idle_after().total_seconds():
            reason = f"Your control lapsed after {settings.control_idle_timeout} without a key."
        else:
            return
        self._lapse = (claim.identity, reason)
        self._release()
        self._on_change()

    async def _keep_checking_devices(self) -> None:
        """Apply the time limits and the settings for as long as any device is involved."""
        told: list[Json] = []
        while (devices := [each for each, its in self._identities.items() if its.device]) or (
            self._claim and self._claim.identity.device
        ):
            self._check_device()
            if told != (told := [self.described_to(each) for each in devices]):
                self._on_change()
            await asyncio.sleep(_CHECK_SECONDS)
        self._checking = None

    def _record_takeover(self, taker: Viewer) -> None:
        """Record that a device takes control, or that the local user takes it from a device."""
        holder, place = self._holder(), f"terminal {self._terminal_id}"
        if device := self._identities[taker].device:
            loser = (holder["name"] or f"the local {holder['kind']}") if holder else "nobody"
            _recorder.submit(_record, device, f"took {place} from {loser}")
        elif self._claim and (device := self._claim.identity.device):
            winner = "shell" if taker.is_shell else "browser"
            _recorder.submit(_record, device, f"lost {place} to the local {winner}")


def _record(device: Device, detail: str) -> None:
    try:
        record("takeover", device, detail)
    except (BeaconError, OSError) as error:
        log.failure("a takeover could not be recorded", error)

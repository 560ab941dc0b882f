"""Checks the hooks, plugins, settings and service that Beacon installed, and `exclude`."""

from collections.abc import Iterator

from ...core.config.settings import load_config
from ...core.errors import BeaconError
from ...core.fs.layout import beacon_home
from ...deploy.capture import inspection
from ...deploy.capture.hooks import HOOK_ENTRY_KINDS
from ..unattended import variable_warnings
from .check import Check

_FIX = "beacon doctor --fix"


def check_capture() -> Iterator[Check]:
    for part in [*inspection.inspect(), *inspection.inspect_other_folders()]:
        kind, target = part.kind, part.harness or part.path
        if part.state == "broken":
            message = part.detail or "broken"
            yield Check(kind, target, "fail", _located(part, message), _FIX, part.path)
        elif part.state == "installed":
            if part.update:
                yield Check(kind, target, "warn", _located(part, part.update), _FIX, part.path)
            if part.detail and kind in HOOK_ENTRY_KINDS:
                message = _located(part, part.detail)
                yield Check(kind, target, "warn", message, "Do as the message says.", part.path)
            elif not part.update:
                yield Check(kind, target, "ok", part.detail or "installed", evidence=part.path)


def check_exclude() -> Iterator[Check]:
    """Say what becomes of the sessions whose directory is unknown, since neither way shows."""
    try:
        capture = load_config().capture
    except BeaconError:
        return  # The config check reports this.
    if capture.exclude:
        fate = "left out too" if capture.exclude_unknown else "stored"
        message = f"sessions whose directory is unknown are {fate}, as exclude_unknown says"
        yield Check("exclude", f"{len(capture.exclude)} folder(s)", "ok", message)


def check_variables() -> Iterator[Check]:
    for warning in variable_warnings():
        yield Check("variables", str(beacon_home()), "warn", warning, "Do as the message says.")


def _located(part: inspection.Part, message: str) -> str:
    """Name the file too, since an agent's hooks may be in several."""
    is_clear = part.kind not in HOOK_ENTRY_KINDS or part.path in message
    return message if is_clear else f"{part.path}: {message}"

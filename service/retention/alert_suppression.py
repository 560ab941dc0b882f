"""Keeping a change to history from raising or sending alerts about it."""

from collections.abc import Collection

from ...core.fs.layout import sent_alerts_path
from ...core.fs.state import CacheFile, load_state, save_state


class _SentAlerts(CacheFile, kw_only=True):
    version: int = 1
    alert_ids: set[str] = set()


def already_sent() -> set[str]:
    """The alerts that a restore took out of the store. They are raised again, but not sent."""
    return load_state(sent_alerts_path(), _SentAlerts).alert_ids


def note_as_sent(ids: Collection[str]) -> None:
    if ids:
        save_state(sent_alerts_path(), _SentAlerts(alert_ids={*already_sent(), *ids}))

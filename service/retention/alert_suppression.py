"""Remembers which alerts were sent before a restore, so that they are not sent twice."""

from collections.abc import Collection

from ...core.fs.layout import sent_alerts_path
from ...core.fs.state import CacheFile, load_state, save_state


class _SentAlerts(CacheFile, kw_only=True):
    version: int = 1
    alert_ids: set[str] = set()


def already_sent() -> set[str]:
    """Return the ids of alerts that a restore removed. They are raised again, but not sent."""
    return load_state(sent_alerts_path(), _SentAlerts).alert_ids


def note_as_sent(ids: Collection[str]) -> None:
    if ids:
        save_state(sent_alerts_path(), _SentAlerts(alert_ids={*already_sent(), *ids}))

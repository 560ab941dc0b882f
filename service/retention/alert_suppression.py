"""Remembers which alerts were sent, so that a restored or rebuilt store sends none again."""

from collections.abc import Collection
from datetime import timedelta

from ...core.fs.layout import sent_alerts_path
from ...core.fs.state import CacheFile, load_state, save_state
from ...core.model.finding import Finding
from ...core.model.times import as_utc, now

_RECENT = timedelta(days=1)
"""A first import sends the alerts of this period, so a rebuilt store would repeat them."""


class _SentAlerts(CacheFile, kw_only=True):
    version: int = 1
    alert_ids: set[str] = set()
    """The alerts that an earlier store sent."""
    store_id: str = ""
    recent: dict[str, int] = {}
    """The recent alerts of the store with that id, each with its Unix time."""


def already_sent(store_id: str) -> set[str]:
    """Return the ids of alerts that an earlier store had. They are raised again, but not sent."""
    return _load_for(store_id).alert_ids


def note_as_sent(ids: Collection[str]) -> None:
    if ids:
        sent = load_state(sent_alerts_path(), _SentAlerts)
        sent.alert_ids |= set(ids)
        save_state(sent_alerts_path(), sent)


def note_as_queued(store_id: str, alerts: Collection[Finding]) -> None:
    sent, oldest = _load_for(store_id), (now() - _RECENT).timestamp()
    times = sent.recent | {
        each.alert_id: int(as_utc(each.timestamp).timestamp()) for each in alerts
    }
    sent.recent = {alert_id: time for alert_id, time in times.items() if time >= oldest}
    save_state(sent_alerts_path(), sent)


def _load_for(store_id: str) -> _SentAlerts:
    sent = load_state(sent_alerts_path(), _SentAlerts)
    if sent.store_id == store_id:
        return sent
    return _SentAlerts(alert_ids={*sent.alert_ids, *sent.recent}, store_id=store_id)

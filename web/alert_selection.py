"""Reads which alerts a request means, for the list and for a change to a group."""

from starlette.requests import Request

from ..core.config.table import Table
from ..core.config.timezone import zone
from ..core.model.finding import Severity, Status
from ..core.model.times import parse_moment
from ..handoff.triage import alert_filter
from ..store import Database
from ..store.alerts import Grouping
from ..store.queries.alert_lists import Selection
from . import params


class Choices(Table, frozen=True):
    """The parameters that have a fixed set of values."""

    severity: Severity = "info"
    status: tuple[Status, ...] = ()
    group: Grouping | None = None


def choices(request: Request) -> Choices:
    given = request.query_params
    statuses = [each for listed in given.getlist("status") for each in listed.split(",") if each]
    severity = given.get("severity") or given.get("min_severity") or "info"
    return params.checked(
        {"severity": severity, "status": statuses, "group": given.get("group") or None}, Choices
    )


def selection(request: Request, database: Database) -> Selection:
    """Return what `beacon alerts` would list. With `group` and `key`, keep only that group."""
    given, chosen = request.query_params, choices(request)
    since = parse_moment(given["since"], zone()) if given.get("since", "").strip() else None
    only = alert_filter(
        database,
        statuses=chosen.status,
        rule=given.get("rule") or None,
        session=given.get("session", "").strip() or None,
        harness=params.harness(request),
        project=given.get("project"),
    )
    if chosen.group and "key" in given:
        only = only._replace(group=(chosen.group, given["key"]))
    return Selection(only, since, chosen.severity)

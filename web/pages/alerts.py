"""Renders the list of alerts, and one alert with its rule and evidence."""

from collections.abc import Sequence
from datetime import datetime

from starlette.requests import Request
from starlette.responses import Response

from ...core.config.timezone import in_zone
from ...core.errors import BeaconError
from ...core.fs.locks import Busy
from ...core.model.finding import SEVERITIES, STATUSES, Finding
from ...core.projects.short_names import short_names
from ...handoff.lineage.chains import chains
from ...handoff.triage import CHANGED_IN_A_GROUP
from ...rules import tuning
from ...rules.library import load_installed
from ...rules.matched_values import matched_values, offers
from ...store import Database, reading
from ...store.alerts import Grouping, listed_alerts, stored_alert, was_raised_elsewhere
from ...store.queries import alert_lists
from ...store.sessions import session_titles
from .. import params
from ..alert_selection import Choices, choices, selection
from ..lineage_layout import picture_of
from ..paging import Pager
from ..rendering import page

_ROWS_PER_PAGE = 50
_FILTERS = ("rule", "harness", "project", "session", "since", "key")


def alerts(request: Request) -> Response:
    chosen = Choices()
    with reading() as database:
        rules, harnesses, projects = alert_lists.alert_choices(database)
        is_empty = not rules and not session_titles(database)
        try:
            chosen = choices(request)
            values = _listing(request, database, chosen.group, projects)
        except Busy:
            raise
        except BeaconError as error:
            # The form stays on the page, so that the mistake can be corrected.
            values = {"problem": str(error)}
    given = {name: request.query_params.get(name, "") for name in _FILTERS}
    values |= {
        "is_empty": is_empty,
        "chosen": chosen,
        "given": given | {"harness": params.harness(request) or ""},
        "is_filtered": any(given.values()) or chosen.status or chosen.severity != "info",
        "rules": rules,
        "harnesses": harnesses,
        "projects": projects,
        "severities": SEVERITIES,
        "statuses": STATUSES,
        "library": load_installed(),
    }
    return page(request, "alerts", 400 if "problem" in values else 200, **values)


def _listing(
    request: Request, database: Database, by: Grouping | None, projects: Sequence[str]
) -> dict[str, object]:
    """Return one page of the groups, or of the alerts."""
    chosen = selection(request, database)
    total = alert_lists.count_alerts(database, chosen)
    values: dict[str, object] = {"total": total, "revision": database.revision}
    if by:
        groups = alert_lists.alert_groups(database, chosen, by)
        names = _group_names(database, by, groups, projects)
        values |= {"names": names, "changed_by": CHANGED_IN_A_GROUP, "groups": groups}
        if not chosen.only.group:
            pager = Pager.of(request, len(groups), _ROWS_PER_PAGE, "groups")
            return values | {"groups": pager.part_of(groups, _ROWS_PER_PAGE), "pager": pager}
    pager = Pager.of(request, total, _ROWS_PER_PAGE, "alerts")
    listed = listed_alerts(
        database,
        chosen.only,
        since=chosen.since,
        min_severity=chosen.min_severity,
        limit=_ROWS_PER_PAGE,
        offset=(pager.number - 1) * _ROWS_PER_PAGE,
    )
    return values | {"alerts": alert_lists.summarised(database, listed), "pager": pager}


def _group_names(
    database: Database, by: Grouping, groups: Sequence[alert_lists.Group], projects: Sequence[str]
) -> dict[str, str | None]:
    if by == "rule":
        return {group.key: group.title for group in groups}
    if by == "session":
        return {"/".join(key): title for key, title in session_titles(database).items()}
    return {"": "No project", **short_names(projects)}


def alert(request: Request) -> Response:
    asked = request.path_params["id"]
    with reading() as database:
        with params.or_not_found():
            found = stored_alert(database, asked)
        # Another machine's alert can arrive before anything else of its session.
        titles = session_titles(database)
        is_stored = found.session_id and (found.harness, found.session_id) in titles
        around = chains(database, found.session_id, found.harness) if is_stored else []
        is_foreign = was_raised_elsewhere(database, found.alert_id)
    values = _rule_of(found) | {
        "alert": found,
        "times": [in_zone(datetime.fromisoformat(e["timestamp"])) for e in found.events],
        "picture": picture_of(around[0]) if around else None,
        "is_foreign": is_foreign,
        "was_replaced": not found.alert_id.startswith(asked.lower()),
    }
    return page(request, "alert", 200, **values)


def _rule_of(found: Finding) -> dict[str, object]:
    """Return the alert's rule as it is installed now, and what it reads from the alert's events."""
    library = load_installed()
    if found.rule_id not in library.rules:
        return {"shown": None, "matched": {}, "warnings": library.warnings}
    shown = tuning.show_rule(found.rule_id)
    ids = [event["event"]["id"] for event in found.events]
    with reading() as database:
        matched = matched_values(database, shown.rule, ids)
        offered = offers(database, ids[-1]) if ids else []
    return {
        "shown": shown,
        "condition": tuning.condition_text(shown.rule),
        "matched": matched,
        "offers": offered,
        "warnings": shown.warnings,
    }

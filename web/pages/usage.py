"""Renders tokens and cost."""

from datetime import date, datetime, timedelta

from starlette.requests import Request
from starlette.responses import Response

from ...core.config.timezone import in_zone, zone
from ...core.errors import BeaconError
from ...core.model.cost_sources import unpriced_note
from ...core.model.event import TOKEN_COLUMNS
from ...core.model.times import now, parse_moment
from ...core.projects.short_names import short_names
from ...store import reading
from ...store.database import Row
from ...store.queries import usage as queries
from ...store.queries.browsing import project_names
from ...store.queries.summed_calls import summed_calls
from ...store.sessions import session_titles
from .. import params
from ..rendering import page

_PERIOD_DAYS = (7, 30, 90, 0)
_DEFAULT_DAYS = 30
_MAX_DAYS = 36_500
_MAX_CHARTED_PERIOD = timedelta(days=366)
_GROUPINGS: dict[str, list[queries.Grouping]] = {
    "all": [],
    "day": ["day"],
    "harness": ["harness"],
    "model": ["model"],
    "project": ["project"],
}


def usage(request: Request) -> Response:
    form = {"periods": _PERIOD_DAYS, "wanted": request.query_params}
    try:
        days, since, until = _period(request)
    except BeaconError as error:
        return page(request, "usage", 400, problem=str(error), days=None, is_empty=False, **form)
    with reading() as database:
        calls = summed_calls(database, since, until)
        groups = {
            name: list(map(_with_tokens, queries.usage(database, by, since, until, zone(), calls)))
            for name, by in _GROUPINGS.items()
        }
        projects = project_names(database)
        is_empty = not groups["day"] and not session_titles(database)
    first, last = (moment and in_zone(moment).date() for moment in (since, until))
    return page(
        request,
        "usage",
        200,
        problem=None,
        is_empty=is_empty,
        groups=groups,
        days=days,
        since=since,
        dates={name: day for name, day in (("since", first), ("until", last)) if day},
        chart=_chart(groups["day"], first, last) if groups["day"] else None,
        names=short_names([*projects, *filter(None, (r["project"] for r in groups["project"]))]),
        unpriced_note=unpriced_note(groups["all"][0]["unpriced_tokens"]),
        **form,
    )


def _period(request: Request) -> tuple[int | None, datetime | None, datetime | None]:
    """Return the number of days, which is None for a range of dates, and the period's ends."""
    if request.query_params.get("since") or request.query_params.get("until"):
        return None, *params.ordered_days(request)
    days = min(params.number(request, "days", _DEFAULT_DAYS) or 0, _MAX_DAYS)
    return days, parse_moment(f"{days}d") if days else None, None


def _with_tokens(row: Row) -> Row:
    return row | {"tokens": sum(row[column] or 0 for column in TOKEN_COLUMNS)}


def _chart(by_day: list[Row], first: date | None, last: date | None) -> dict[str, object]:
    """Place each day on an axis that spans the period, or just the days in use if that is long."""
    used = [date.fromisoformat(row["day"]) for row in by_day]
    start, end = first or used[0], last or max(used[-1], in_zone(now()).date())
    if not first or end - start > _MAX_CHARTED_PERIOD:
        start, end = used[0], used[-1]
    bars = [((day - start).days, row) for day, row in zip(used, by_day, strict=True)]
    return {"start": start, "end": end, "width": (end - start).days + 1, "bars": bars}

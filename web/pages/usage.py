"""Renders tokens and cost."""

from datetime import date, timedelta

from starlette.requests import Request
from starlette.responses import Response

from ...core.model.times import now
from ...store import reading
from ...store.queries import browsing
from .. import params
from ..rendering import page

_PERIOD_DAYS = (7, 30, 90, 0)


def usage(request: Request) -> Response:
    days = min(params.number(request, "days", 30) or 0, 36_500)
    since = now().date() - timedelta(days=days) if days else date.min
    with reading() as database:
        groups = browsing.usage_overview(database, since)
    return page(request, "usage", groups=groups, days=days, periods=_PERIOD_DAYS)

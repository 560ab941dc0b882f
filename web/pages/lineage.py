"""Renders the chains of sessions."""

from starlette.requests import Request
from starlette.responses import Response

from ...handoff.lineage.chains import chains
from ...store import reading
from ..lineage_layout import picture_of
from ..paging import Pager
from ..rendering import page

_CHAINS_PER_PAGE = 20


def lineage(request: Request) -> Response:
    with reading() as database:
        found = chains(database)[::-1]
    start = Pager.offset(request, _CHAINS_PER_PAGE)
    pictures = list(map(picture_of, found[start : start + _CHAINS_PER_PAGE]))
    return page(
        request,
        "lineage",
        pictures=pictures,
        pager=Pager.of(request, len(found), _CHAINS_PER_PAGE, "chains"),
    )

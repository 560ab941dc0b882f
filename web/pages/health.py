"""Renders the page that shows the checks of `beacon doctor`."""

from starlette.requests import Request
from starlette.responses import Response

from ..rendering import page


def health(request: Request) -> Response:
    return page(request, "health")

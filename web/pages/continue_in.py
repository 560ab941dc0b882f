"""Renders the page that hands a session to another agent."""

from starlette.requests import Request
from starlette.responses import Response

from ...core.config.settings import CARRIES, load_config
from ...store import reading
from .. import params
from ..rendering import page


def continue_in(request: Request) -> Response:
    """Render the page on which the user hands a session to another agent."""
    with reading() as database:
        _, row = params.stored_session(request, database)
    default = load_config().handoff.default_carry
    return page(request, "continue", session=row, carries=CARRIES, default_carry=default)

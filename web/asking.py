"""A request's parameters, checked."""

from collections.abc import Generator
from contextlib import contextmanager
from datetime import date

from starlette.exceptions import HTTPException
from starlette.requests import Request

from ..core.errors import BeaconError
from ..core.locks import Busy
from ..core.runtimes import harness_name
from ..store.browsing import Wanted

_LARGEST = 10**9


def number(request: Request, name: str, default: int | None = None) -> int | None:
    given = request.query_params.get(name)
    if given and not (given.isascii() and given.isdigit() and len(given) < len(str(_LARGEST))):
        raise BeaconError(f'{name} must be a whole number, not "{given}".')
    return int(given) if given else default


def harness(request: Request) -> str | None:
    return harness_name(request.query_params.get("harness", "")) or None


def wanted_sessions(request: Request) -> Wanted:
    given = request.query_params
    text, project = given.get("q", "").strip(), given.get("project", "")
    return Wanted(
        text, harness(request) or "", project, _day(request, "since"), _day(request, "until")
    )


@contextmanager
def or_not_found() -> Generator[None]:
    try:
        yield
    except Busy:
        raise
    except BeaconError as error:
        raise HTTPException(404, str(error)) from None


def _day(request: Request, name: str) -> date | None:
    given = request.query_params.get(name)
    try:
        return date.fromisoformat(given) if given else None
    except ValueError:
        raise BeaconError(f'{name} must be a date such as 2026-12-01, not "{given}".') from None

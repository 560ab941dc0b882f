"""Reads and validates a request's parameters and body."""

from collections.abc import Generator
from contextlib import contextmanager
from datetime import date, datetime, time, tzinfo
from typing import TypeVar

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request

from ..core.config.timezone import zone
from ..core.config.validation import explain
from ..core.errors import BeaconError
from ..core.fs.folders import from_windows
from ..core.fs.locks import Busy
from ..core.model.event import SessionKey
from ..core.model.times import END_OF_DAY, as_utc
from ..handoff.export.briefing import Briefing
from ..runtimes.names import harness_name, target_named
from ..store import Database
from ..store.database import Row
from ..store.queries import browsing
from ..store.queries.search import FIELDS, Place, Query, parse_fields
from ..sync.catalog import LATEST, Catalog

T = TypeVar("T")

SEARCH_PARAMETERS = ("q", "in", "regex")
_LARGEST = 10**9
_MAX_BODY_SIZE = 16_384


def number(request: HTTPConnection, name: str, default: int | None = None) -> int | None:
    """Return a query parameter as a whole number, or `default` if it is missing or empty."""
    given = request.query_params.get(name)
    if given and not (given.isascii() and given.isdigit() and len(given) < len(str(_LARGEST))):
        raise BeaconError(f'{name} must be a whole number, not "{given}".')
    return int(given) if given else default


def harness(request: Request) -> str | None:
    return harness_name(request.query_params.get("harness", "")) or None


def search_query(request: Request) -> Query:
    """Return the search that the `SEARCH_PARAMETERS` describe."""
    given = request.query_params
    return Query(
        text=given.get("q", "").strip(),
        fields=parse_fields(given["in"]) if given.get("in") else FIELDS,
        is_regex=bool(number(request, "regex")),
    )


def session_filters(request: Request, days_in: tzinfo) -> tuple[Query, bool]:
    """Return what a list of sessions asks for, and whether it includes subagents.

    A search includes them unless it is told not to, as `beacon search` does.
    """
    given = request.query_params
    query = search_query(request)._replace(
        harness=harness(request),
        place=Place([given["project"], from_windows(given["project"])])
        if given.get("project")
        else None,
        since=_moment_of_day(request, "since", time.min, days_in),
        until=_moment_of_day(request, "until", END_OF_DAY, days_in),
    )
    return query, bool(number(request, "subagents", int(bool(query.text))))


def ordered_days(request: Request) -> tuple[datetime | None, datetime | None]:
    """Return the start of the day `since` and the end of the day `until`, in the browser's zone."""
    since = _moment_of_day(request, "since", time.min, zone())
    until = _moment_of_day(request, "until", END_OF_DAY, zone())
    if since and until and until < since:
        raise BeaconError("From is later than To, so nothing can match. Swap them.")
    return since, until


async def body(request: Request, shape: type[T]) -> T:
    """Read the JSON body, within a size limit, and convert it to `shape`."""
    content = b""
    async for chunk in request.stream():
        if len(content := content + chunk) > _MAX_BODY_SIZE:
            raise HTTPException(
                413, f"the body is larger than the limit of {_MAX_BODY_SIZE} bytes."
            )
    try:
        return checked(msgspec.json.decode(content or b"{}"), shape)
    except (ValueError, RecursionError):
        raise BeaconError(
            "the body is not JSON. Send an object, as docs/reference/http-api.md has it."
        ) from None


def checked(given: object, shape: type[T]) -> T:
    """Convert `given` to `shape`, or raise an error that says which value is wrong."""
    try:
        return msgspec.convert(given, shape)
    except msgspec.ValidationError as error:
        raise BeaconError(explain(error, shape).message) from None


def stored_session(request: Request, database: Database) -> tuple[SessionKey, Row]:
    """Return the key and the row of the stored session that the path names."""
    with or_not_found():
        key = browsing.stored_session(database, request.path_params["id"], harness(request))
        return key, browsing.one_session(database, key)


def briefing(request: Request, to: str | None, fork: int | None) -> Briefing:
    """Load the session that the path names, for a handoff to the runtime `to`."""
    catalog, wanted = Catalog(), request.path_params["id"]
    with or_not_found():
        # The folder in which the server started means nothing to its caller.
        if wanted.lower() == LATEST and (
            newest := catalog.entries(harness=harness(request), archived=True, limit=1)
        ):
            wanted = newest[0].id
        found_harness, session_id = catalog.resolve(wanted, harness(request))
    return Briefing(
        catalog,
        session_id,
        harness=found_harness,
        target=to and target_named(to),
        from_message=fork,
    )


@contextmanager
def or_not_found() -> Generator[None]:
    """Turn a `BeaconError` in the block into a 404, unless it says that the store is busy."""
    try:
        yield
    except Busy:
        raise
    except BeaconError as error:
        raise HTTPException(404, str(error)) from None


def _moment_of_day(request: Request, name: str, at: time, days_in: tzinfo) -> datetime | None:
    given = request.query_params.get(name)
    try:
        return as_utc(datetime.combine(date.fromisoformat(given), at, days_in)) if given else None
    except OverflowError:
        return None  # The first and the last day of the calendar leave nothing out.
    except ValueError:
        raise BeaconError(f'{name} must be a date such as 2026-12-01, not "{given}".') from None

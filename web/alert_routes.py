"""Answers the JSON routes that change the status of alerts, and a rule's exceptions."""

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..core.config.table import Table
from ..core.errors import BeaconError
from ..core.fs.layout import exceptions_path
from ..handoff.triage import ChosenStatus, change_status, change_status_of_group
from ..rules import tuning
from ..rules.exception_edits import add_exception, draft_exception, remove_exceptions
from ..rules.exception_file import Entry
from ..store import reading
from ..store.queries.alert_lists import alert_revisions
from . import params
from .alert_selection import selection
from .rendering import as_json


class _Change(Table, frozen=True):
    status: ChosenStatus
    ids: list[str]
    note: str | None = None


class _GroupChange(Table, frozen=True):
    status: ChosenStatus
    revision: int
    """The store's revision when the group was shown."""
    note: str | None = None


class _NewException(Table, frozen=True):
    rule: str
    condition: str
    why: str
    until: str | None = None
    preview: bool = False


async def _set_status(request: Request) -> Response:
    asked = await params.body(request, _Change)
    if not asked.ids:
        raise BeaconError("ids is empty. Give the ids of the alerts to change.")
    return as_json(
        await run_in_threadpool(change_status, asked.status, asked.ids, None, asked.note)
    )


async def _set_group_status(request: Request) -> Response:
    return await run_in_threadpool(_change_group, request, await params.body(request, _GroupChange))


def _change_group(request: Request, asked: _GroupChange) -> Response:
    """Change the group's alerts, except those that the user cannot have seen as they are now."""
    with reading() as database:
        if not (chosen := selection(request, database)).only.group:
            raise BeaconError("the address names no group. Give it both group and key.")
        revisions = alert_revisions(database, chosen)
    seen = [alert_id for alert_id, revision in revisions.items() if revision <= asked.revision]
    done = change_status_of_group(asked.status, seen, asked.note)
    return as_json(msgspec.structs.asdict(done) | {"newer": len(revisions) - len(seen)})


async def _except(request: Request) -> Response:
    return await run_in_threadpool(_add_or_preview, await params.body(request, _NewException))


def _add_or_preview(asked: _NewException) -> Response:
    until = tuning.parse_until(asked.until) if asked.until and asked.until.strip() else None
    act = draft_exception if asked.preview else add_exception
    made, is_new = act(asked.rule, asked.condition, asked.why, until)
    effect = tuning.effect_of(made, is_saved=not asked.preview)
    return as_json(
        {
            "id": made.id,
            "is_new": is_new,
            "until": made.until,
            "path": exceptions_path(),
            "text": Entry(made.rule, made.condition, made.why, made.until).as_table(),
            "stored_alerts": effect.alerts,
            "excepted_alerts": effect.excepted,
            "warnings": effect.warnings,
        }
    )


def _remove_exception(request: Request) -> Response:
    removed = remove_exceptions([request.path_params["id"]])
    return as_json({"removed": [each.id for each in removed]})


ROUTES = [
    Route("/api/alerts/status", _set_status, methods=["POST"]),
    Route("/api/alerts/group/status", _set_group_status, methods=["POST"]),
    Route("/api/exceptions", _except, methods=["POST"]),
    Route("/api/exceptions/{id}", _remove_exception, methods=["DELETE"]),
]

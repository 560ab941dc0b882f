"""Serves the page of docked terminals, and loads and saves its layout."""

import asyncio
import os
from typing import Annotated, Literal

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from ..core import log
from ..core.config.table import Table
from ..core.fs.files import replace_file
from ..core.fs.folders import from_windows
from ..core.fs.layout import workspace_path
from ..store import reading
from ..store.queries import browsing
from . import params
from .rendering import as_json, page
from .terminal_routes import require_terminals

# static/grid.js has the same bounds.
_COLUMNS = 12
# Two threads of one process would use the same scratch file.
_saving = asyncio.Lock()


class _Tile(Table, frozen=True):
    """The position and size of one docked terminal in the grid."""

    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{16}\Z")]
    """The terminal's id. Its handle grants access, so the handle is never stored."""
    x: Annotated[int, msgspec.Meta(ge=0)]
    y: Annotated[int, msgspec.Meta(ge=0, le=10_000)]
    w: Annotated[int, msgspec.Meta(ge=3)]
    h: Annotated[int, msgspec.Meta(ge=4, le=40)]

    def __post_init__(self) -> None:
        if self.x + self.w > _COLUMNS:
            raise ValueError(f"x + w must be at most {_COLUMNS}")


class _Layout(Table, frozen=True):
    version: Literal[1]
    tiles: Annotated[list[_Tile], msgspec.Meta(max_length=200)]

    def __post_init__(self) -> None:
        if len({tile.id for tile in self.tiles}) < len(self.tiles):
            raise ValueError("a terminal can have only one tile")


def show(request: Request) -> Response:
    require_terminals(request)
    return page(request, "workspace")


def projects(_: Request) -> Response:
    """List the folders in which a new terminal can start, and the project of each.

    This has a route of its own, because the page must load even while the store is busy.
    """
    with reading() as database:
        known = browsing.session_folders(database)
    project_of = {
        folder: project for folder, project in known.items() if os.path.isdir(from_windows(folder))
    }
    return as_json({"projects": list(project_of), "project_of": project_of})


def layout(request: Request) -> Response:
    require_terminals(request)
    try:
        saved = msgspec.json.decode(workspace_path().read_bytes(), type=_Layout)
    except (OSError, ValueError) as error:
        log.debug("no layout was read from %s: %s", workspace_path(), type(error).__name__)
        saved = _Layout(1, [])  # The terminals then show as undocked.
    return as_json(msgspec.to_builtins(saved))


async def save_layout(request: Request) -> Response:
    require_terminals(request)
    given = await params.body(request, _Layout)
    async with _saving:
        await run_in_threadpool(replace_file, workspace_path(), msgspec.json.encode(given))
    return as_json(msgspec.to_builtins(given))

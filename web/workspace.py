"""The page of docked terminals, and its layout."""

import asyncio
import os
from typing import Annotated, Literal

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from ..core.config.table import Table
from ..core.fs.files import replace_file
from ..core.fs.layout import workspace_path
from ..store import reading
from ..store.queries import browsing
from . import params
from .rendering import as_json, page
from .terminal_routes import terminals_of

# static/grid.js has the same bounds.
_COLUMNS = 12
# Two threads of one process would write aside to the same file.
_saving = asyncio.Lock()


class _Tile(Table, frozen=True):
    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{16}\Z")]
    """A terminal's id. Its handle gives access, so that is never stored."""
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
    terminals_of(request)
    return page(request, "workspace")


def projects(_: Request) -> Response:
    """Apart from the page, which must load while the store is held."""
    with reading() as database:
        known = browsing.filter_choices(database)[1]
    return as_json({"projects": [each for each in known if os.path.isdir(each)]})


def layout(request: Request) -> Response:
    terminals_of(request)
    try:
        kept = msgspec.json.decode(workspace_path().read_bytes(), type=_Layout)
    except (OSError, ValueError):
        kept = _Layout(1, [])  # The terminals then show as undocked.
    return as_json(msgspec.to_builtins(kept))


async def keep_layout(request: Request) -> Response:
    terminals_of(request)
    given = await params.body(request, _Layout)
    async with _saving:
        await run_in_threadpool(replace_file, workspace_path(), msgspec.json.encode(given))
    return as_json(msgspec.to_builtins(given))

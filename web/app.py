"""Lists the dashboard's routes, and turns an error in a route into a response."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from ..core import log
from ..core.errors import OUT_OF_MEMORY, BeaconError
from ..core.fs.locks import Busy
from ..handoff.delivery.arm import HookCheck
from ..handoff.export.briefing import StalePreview
from ..terminal.records import AlreadyRunning
from ..terminal.terminals import Terminals, TooMany
from . import (
    alert_routes,
    api,
    handoff_routes,
    terminal_frame,
    terminal_routes,
    websocket,
    workspace,
)
from .auth import AuthMiddleware
from .browser_zone import BrowserZoneMiddleware
from .live_config import present_config
from .pages import alerts, continue_in, health, lineage, session, sessions, usage
from .paging import PastTheEnd
from .remote.allowed import limit_devices
from .rendering import as_json, page
from .visitors import device_of

_STATUS_OF_ERROR: dict[type, int] = {
    Busy: 503,
    StalePreview: 409,
    AlreadyRunning: 409,
    TooMany: 429,
}


def create_app(
    token: str, diagnose: Callable[[], object], check_hooks: HookCheck, terminals: Terminals
) -> ASGIApp:
    """Build the dashboard.

    `diagnose` and `check_hooks` are passed in because they come from `service`, which this package
    may not import.
    """

    with suppress(BeaconError):
        present_config()  # A mistake that is made later then has a valid config to fall back on.

    def checks(request: Request) -> Response:
        return as_json(health.outcomes_only(diagnose()) if device_of(request) else diagnose())

    app = Starlette(
        routes=[
            Route("/", sessions.sessions),
            # A session's id may hold a slash, so the longer routes come first.
            Route("/session/{id:path}/continue", continue_in.continue_in),
            Route("/session/{id:path}", session.session),
            *lineage.ROUTES,
            Route("/alerts", alerts.alerts),
            Route("/alerts/{id}", alerts.alert),
            Route("/usage", usage.usage),
            Route("/health", health.health),
            Route("/terminals", workspace.show),
            Route("/terminals/screen", terminal_frame.frame),
            Route("/xterm/{name}", terminal_frame.file),
            Route("/api/sessions", api.sessions),
            Route("/api/session/{id:path}/messages", handoff_routes.messages),
            Route("/api/session/{id:path}/handoff/estimate", handoff_routes.estimate),
            Route("/api/session/{id:path}/handoff", handoff_routes.hand_off, methods=["POST"]),
            Route(
                "/api/session/{id:path}/launch", terminal_routes.continue_session, methods=["POST"]
            ),
            Route("/api/session/{id:path}", api.session),
            Route("/api/step/{id}", session.step_body),
            Route("/api/targets", handoff_routes.targets),
            Route("/api/armed", handoff_routes.armed),
            Route("/api/armed/{id}", handoff_routes.withdraw, methods=["DELETE"]),
            Route("/api/lineage", api.lineage),
            Route("/api/alerts", api.alerts),
            *alert_routes.ROUTES,
            Route("/api/health", checks),
            Route("/api/launch", terminal_routes.new_terminal, methods=["POST"]),
            Route("/api/launch/install", terminal_routes.install, methods=["POST"]),
            Route("/api/launch/sessions", terminal_routes.listing),
            Route("/api/launch/interrupted", terminal_routes.offers),
            Route("/api/launch/interrupted/{id}", terminal_routes.reopen, methods=["POST"]),
            Route(
                "/api/launch/interrupted/{id}", terminal_routes.dismiss_offer, methods=["DELETE"]
            ),
            Route("/api/launch/{handle}", terminal_routes.stop, methods=["DELETE"]),
            Route("/api/projects", workspace.projects),
            Route("/api/terminal/setup", terminal_frame.setup, methods=["GET", "POST"]),
            Route("/api/terminal/layout", workspace.layout),
            Route("/api/terminal/layout", workspace.save_layout, methods=["PUT"]),
            WebSocketRoute("/ws/launch/{handle}", websocket.view),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ],
        exception_handlers=dict.fromkeys(
            (BeaconError, HTTPException, MemoryError), _error_response
        ),
    )
    limit_devices(app.routes)
    app.state.terminals = terminals
    app.state.check_hooks = check_hooks
    return AuthMiddleware(BrowserZoneMiddleware(app), token)


def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, MemoryError):
        status, message = 503, OUT_OF_MEMORY
    else:
        status, message = _STATUS_OF_ERROR.get(type(error), 400), str(error)
        log.failure(f"a request failed with status {status}", error)
    if request.url.path.startswith(("/api/", "/ws/")):
        response = as_json({"error": message}, status)
    else:
        last = error.last if isinstance(error, PastTheEnd) else None
        is_busy = isinstance(error, Busy)
        response = page(request, "error", status, message=message, is_busy=is_busy, last=last)
    if isinstance(error, Busy):
        response.headers["Retry-After"] = "2"
    return response

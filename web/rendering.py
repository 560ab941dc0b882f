"""Builds HTML and JSON responses.

Templates escape everything, and control characters never reach a page.
"""

import re
from datetime import datetime
from pathlib import Path
from typing import cast
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from ..core.config.timezone import in_zone, zone_name
from ..core.errors import BeaconError
from ..core.model.cost_sources import describe_source
from ..core.model.finding_text import labelled_details, sender_of
from ..core.model.outcome import verdict_of
from ..core.model.text import known_cost, money, printable, to_json
from ..core.model.to_agent_beacon import summary_value
from ..core.projects.short_names import short_names
from ..runtimes.names import title_of
from ..runtimes.registry import BY_HARNESS
from .empty_store import history_on_disk
from .live_config import last_valid_config
from .visitors import device_of

_COLOURS = {harness: number for number, harness in enumerate(BY_HARNESS)}


def as_json(value: object, status: int = 200) -> Response:
    return Response(to_json(value), status, media_type="application/json")


def page(request: Request, name: str, status: int = 200, **values: object) -> Response:
    """Render the template of that name with these values."""

    def with_query(**changes: object) -> str:
        """Return this page's query with those changes. A value of None removes its parameter."""
        kept = [pair for pair in request.query_params.multi_items() if pair[0] not in changes]
        return f"?{urlencode(kept + [pair for pair in changes.items() if pair[1] is not None])}"

    template = _TEMPLATES.get_template(f"{name}.html")
    shared = {"with_query": with_query, "may": _permissions(request), "zone": zone_name()}
    return HTMLResponse(template.render(values | shared), status)


def public_page(name: str, status: int, **values: object) -> Response:
    """Render a page for someone who is not signed in, with nothing but these values."""
    return HTMLResponse(_TEMPLATES.get_template(f"{name}.html").render(values), status)


def _permissions(request: Request) -> dict[str, bool]:
    """Return whether this viewer may change anything, launch, install, and watch terminals."""
    is_local = device_of(request) is None
    try:
        config = last_valid_config()
    except BeaconError:
        # The page that explains the error in the config must still render.
        return {"change": is_local, "launch": False, "install": False, "watch": False}
    has_terminals = config.handoff.allow_dashboard_launch
    return {
        "change": is_local,
        "launch": is_local and has_terminals,
        "install": is_local and has_terminals and config.terminal.allow_install,
        "watch": has_terminals and (is_local or config.remote.allow_terminal_view),
    }


def session_url(harness: str, session_id: str, below: str = "") -> str:
    return f"/session/{quote(session_id, safe='')}{below}?{urlencode({'harness': harness})}"


def step_url(harness: str, session_id: str, event_id: str, query: str = "") -> str:
    """Return the address of a session's page that shows this event, with `query` added to it."""
    rest = "&".join(filter(None, (urlencode({"step": event_id}), query)))
    return f"{session_url(harness, session_id)}&{rest}#step"


def _compact_number(count: float | None) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count and count >= size:
            return f"{count / size:.1f}{letter}"
    return str(count or 0)


def _display_value(value: object) -> object:
    """Prepare a value that a template prints: format a time, and drop control characters."""
    if isinstance(value, datetime):
        return f"{in_zone(value):%Y-%m-%d %H:%M}"
    is_plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value)) if is_plain_text else "" if value is None else value


def _sentence(message: str) -> str:
    """Begin an error's message with a capital, unless its first word names a parameter."""
    return re.sub(r"^(the|there|this|no|cannot)\b", lambda word: word[0].capitalize(), message)


def _colour_class(harness: str) -> str:
    return f"c{_COLOURS.get(harness, 'x')}"


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_display_value,
    trim_blocks=True,
    lstrip_blocks=True,
)
_FILTERS: dict[str, object] = {
    "money": money,
    "known_cost": known_cost,
    "cost_source": describe_source,
    "compact": _compact_number,
    "runtime": title_of,
    "short_names": short_names,
    "colour": _colour_class,
    "sentence": _sentence,
    "summary": summary_value,
    "details": labelled_details,
    "verdict": verdict_of,
    "sender": sender_of,
}
cast(dict[str, object], _TEMPLATES.filters).update(_FILTERS)
cast(dict[str, object], _TEMPLATES.globals)["session_url"] = session_url
cast(dict[str, object], _TEMPLATES.globals)["history_on_disk"] = history_on_disk
cast(dict[str, object], _TEMPLATES.globals)["step_url"] = step_url
cast(dict[str, object], _TEMPLATES.globals)["runtimes"] = {
    harness: {"title": title_of(harness), "colour": _colour_class(harness)}
    for harness in BY_HARNESS
}

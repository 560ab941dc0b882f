"""Renders the page that shows the checks of `beacon doctor`."""

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from ..rendering import page


def health(request: Request) -> Response:
    return page(request, "health")


def outcomes_only(diagnosis: object) -> object:
    """Drop the checks' text for a device. It can quote the config, or a destination's answer."""
    found = msgspec.to_builtins(diagnosis)
    for check in found["checks"]:
        action = None if check["status"] == "ok" else "beacon doctor"
        check |= {"target": check["name"], "message": "", "action": action, "evidence": None}
    return found

"""Renders the page that hands a session to another agent."""

from starlette.requests import Request
from starlette.responses import Response

from ...core.config.settings import CARRIES, Carry, load_config
from ...core.config.table import Table
from ...core.errors import BeaconError
from ...handoff.delivery.arm import MAX_BYTES
from ...runtimes.launchers import LAUNCHER_OF
from ...runtimes.names import target_named
from ...store import reading
from .. import params
from ..handoff_routes import resume_command
from ..rendering import page


class _Choices(Table, frozen=True):
    """The page keeps these in its address, so that Back and a reload restore them."""

    to: str | None = None
    carry: Carry | None = None


def continue_in(request: Request) -> Response:
    """Render the page on which the user hands a session to another agent."""
    with reading() as database:
        key, row = params.stored_session(request, database)
    given = {name: request.query_params.get(name) or None for name in ("to", "carry")}
    choices = params.checked(given, _Choices)
    target = choices.to and target_named(choices.to)
    if target and target not in LAUNCHER_OF:
        raise BeaconError(
            f"Beacon cannot start {target}. To write a brief for it, run "
            f"`beacon handoff export {key[1]} --to {target}`."
        )
    return page(
        request,
        "continue",
        session=row,
        command=resume_command(*key),
        carries=CARRIES,
        target=target,
        chosen_carry=choices.carry or load_config().handoff.default_carry,
        fork=params.number(request, "fork"),
        hook_kib=MAX_BYTES // 1024,
    )

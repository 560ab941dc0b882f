"""Plans what `beacon run` starts, and runs an agent under Beacon's server or directly."""

import os
from collections.abc import Callable, Sequence
from datetime import datetime

from msgspec.structs import replace

from ..core.config.settings import Carry, load_config
from ..core.errors import BeaconError
from ..handoff.export.briefing import Briefing
from ..handoff.launch.foreground import run_in_foreground
from ..handoff.launch.plan import Launch, LaunchPlan, plain_plan, reopening_plan
from ..handoff.launch.private_variables import private_variables
from ..handoff.launch.terminal_programs import agent_program
from ..handoff.launch.terminal_sessions import plan_to_reopen
from ..runtimes.registry import BY_HARNESS
from ..sync.catalog import Catalog, Entry
from ..terminal.attach.client import NotAttached, ServerGone, run_attached
from ..terminal.attach.console import is_interactive
from ..terminal.session_starts import VARIABLE

_MAX_RECENT_SESSIONS = 15


def recent_sessions(catalog: Catalog, harness: str | None) -> list[Entry]:
    """Return the newest sessions of the project in this folder. It is an error to find none."""
    here = catalog.here()
    entries = catalog.entries(
        harness=harness, where=here.holds, archived=True, limit=_MAX_RECENT_SESSIONS
    )
    if not entries:
        raise BeaconError(
            f"no session began in {here.project}. `beacon handoff list` shows the others."
        )
    return entries


def plan_run(
    catalog: Catalog,
    target: str,
    *,
    continue_from: str | None = None,
    reopen: str | None = None,
    harness: str | None = None,
    carry: Carry | None = None,
    from_message: int | None = None,
    from_time: datetime | None = None,
    extra: Sequence[str] = (),
) -> tuple[LaunchPlan, Launch | None]:
    """Decide how to start `target`: from a brief, by reopening a session, or on its own.

    Nothing is written. If a `Launch` is returned with the plan, prepare it before the agent starts.
    """
    if continue_from:
        briefing = Briefing(
            catalog,
            continue_from,
            harness=harness,
            target=target,
            from_message=from_message,
            from_time=from_time,
        )
        launch = Launch(briefing, new=briefing.entry.harness == target, carry=carry, extra=extra)
        return launch.plan, launch
    if not reopen:
        return plain_plan(target, extra), None
    if target not in BY_HARNESS:
        return reopening_plan(target, reopen, extra), None
    launch = Launch(Briefing(catalog, reopen, harness=target, target=target), extra=extra)
    if launch.plan.mode != "native":
        raise BeaconError(f"cannot reopen {reopen}: {launch.plan.why}. Use --continue-from.")
    return launch.plan, launch


def run_agent(
    plan: LaunchPlan,
    brief_id: str | None,
    *,
    attach: bool | None,
    on_note: Callable[[str], None],
    confirm_reopen: Callable[[Entry], None],
) -> int:
    """Run the agent until it ends. Return its exit code, or 1 if a signal ended it.

    The agent runs under Beacon's server if one is up and `attach`, or else the config, allows it.
    If that server stops, the session is reopened, unless `confirm_reopen` raises an error.
    """
    while True:
        # An empty value in a plan removes the variable.
        plan = replace(plan, env=dict.fromkeys(private_variables(), "") | plan.env)
        should_attach = load_config().terminal.attach if attach is None else attach
        # The dashboard can already join an agent that starts in one of the server's terminals.
        if not (should_attach and is_interactive()) or VARIABLE in os.environ:
            return run_in_foreground(plan)
        program, terminal = agent_program(plan, os.environ, brief_id)
        try:
            code = run_attached(program, terminal)
            return code if code >= 0 else 1
        except NotAttached as why:
            if str(why) or attach:
                on_note(f"starting it directly: {str(why) or 'no server is running.'}")
            return run_in_foreground(plan)
        except ServerGone:
            reopened = plan_to_reopen(terminal)
        if not reopened or not reopened.source:
            raise BeaconError(
                "Beacon's server stopped, and the agent with it. No session was found to reopen; "
                "see `beacon handoff list`."
            )
        confirm_reopen(reopened.source)
        plan, brief_id = reopened, None

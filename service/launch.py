"""Plans what `beacon run` starts, and runs an agent under Beacon's server or directly."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import datetime

from msgspec.structs import replace

from ..core.config.settings import Carry, load_config
from ..core.errors import BeaconError
from ..handoff.export.briefing import Briefing
from ..handoff.launch.foreground import run_in_foreground
from ..handoff.launch.interrupted import Offer, offer_for, plan_to_reopen
from ..handoff.launch.plan import Launch, LaunchPlan, plain_plan, reopening_plan
from ..handoff.launch.private_variables import private_variables
from ..handoff.launch.terminal_programs import agent_program
from ..runtimes.registry import BY_HARNESS
from ..sync.catalog import Catalog, Entry
from ..terminal.attach.client import NotAttached, ServerGone, run_attached
from ..terminal.attach.console import is_interactive
from ..terminal.records import HeldRecord, Record, all_records, record_of, remove_record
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
    choose_session: Callable[[Offer], Entry],
) -> int:
    """Run the agent until it ends. Return its exit code, or 1 if a signal ended it.

    The agent runs under Beacon's server if one is up and `attach`, or else the config, allows it.
    If that server stops, the session that `choose_session` returns is reopened.
    """
    interrupted: Offer | None = None
    while True:
        # An empty value in a plan removes the variable.
        plan = replace(plan, env=dict.fromkeys(private_variables(), "") | plan.env)
        run = _Run(plan, brief_id, on_note, replaces=interrupted)
        try:
            return run.until_it_ends(attach)
        except ServerGone:
            interrupted = offer_for(run.record(), Catalog())
        plan, brief_id = plan_to_reopen(interrupted, choose_session(interrupted)), None


class _Run:
    """One start of an agent, which may take the place of a terminal that was interrupted."""

    def __init__(
        self,
        plan: LaunchPlan,
        brief_id: str | None,
        on_note: Callable[[str], None],
        replaces: Offer | None,
    ) -> None:
        self._plan, self._on_note, self._replaces = plan, on_note, replaces
        self._program, self._info = agent_program(plan, os.environ, brief_id)

    def until_it_ends(self, attach: bool | None) -> int:
        should_attach = load_config().terminal.attach if attach is None else attach
        # The dashboard can already join an agent that starts in one of the server's terminals.
        if not (should_attach and is_interactive()) or VARIABLE in os.environ:
            return self._directly("")
        try:
            code = run_attached(self._program, self._info, self._on_start)
        except NotAttached as why:
            cause = str(why) or ("no server is running." if attach else "")
        else:
            return code if code >= 0 else 1
        return self._directly(cause)

    def record(self) -> Record:
        """Return what the server last knew about the terminal.

        If that is lost, the id at launch is not used, since the agent may have left that session.
        """
        unknown = record_of(replace(self._info, session_id=None), None)
        return next((each for each in all_records() if each.id == self._info.id), unknown)

    def _directly(self, cause: str) -> int:
        """Run the agent without the server. Raise an error if its session is already running."""
        with ExitStack() as stack:
            if self._plan.reopened_id:
                held = HeldRecord(record_of(self._info, None))
                stack.callback(held.release)
                held.replace_earlier()
            if cause:
                self._on_note(f"starting it directly: {cause}")
            self._on_start(self._info.id)
            return run_in_foreground(self._plan)

    def _on_start(self, terminal_id: str) -> None:
        if self._replaces:
            remove_record(self._replaces.id)
        if terminal_id != self._info.id:
            self._on_note("that session is already running, so this shell joins its terminal.")
            self._info.id = terminal_id

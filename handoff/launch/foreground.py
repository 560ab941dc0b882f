"""Runs an agent in the user's own terminal."""

import os
import signal
import subprocess
from collections.abc import Mapping

from ...core.errors import BeaconError, reason
from .plan import LaunchPlan


def environment_of(plan: LaunchPlan, base: Mapping[str, str]) -> dict[str, str]:
    """Return `base` with the plan's variables set, or removed where they are empty."""
    merged = {**base, "PWD": plan.dir, **plan.env}
    return {name: value for name, value in merged.items() if plan.env.get(name) != ""}


def run_in_foreground(plan: LaunchPlan) -> int:
    """Run the agent, and return its exit code, or 1 if a signal ended it."""
    # The terminal sends these to the agent itself. A handler, unlike SIG_IGN, is not inherited.
    before = {
        each: signal.signal(each, lambda _number, _frame: None)
        for each in (signal.SIGINT, signal.SIGQUIT)
    }
    try:
        command = [plan.executable, *plan.args]
        agent = subprocess.Popen(command, cwd=plan.dir, env=environment_of(plan, os.environ))
        for each in (signal.SIGTERM, signal.SIGHUP):
            before[each] = signal.signal(each, lambda number, _: agent.send_signal(number))
        code = agent.wait()
    except (OSError, ValueError) as error:
        kept = f" The brief is kept at {plan.brief_path}." if plan.brief_path else ""
        raise BeaconError(f"cannot start {plan.executable}: {reason(error)}.{kept}") from error
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
    return code if code >= 0 else 1

"""Turns launch plans and agents' install commands into programs for the server's terminals."""

import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from ...core.config.settings import load_config
from ...core.errors import BeaconError
from ...core.fs.layout import config_path
from ...terminal.program import Program, TerminalInfo
from .foreground import environment_of
from .identifying import identifying_arguments
from .plan import LaunchPlan, launcher_for
from .terminal_sessions import brief_that_began


def agent_program(
    plan: LaunchPlan, base: Mapping[str, str], brief_id: str | None
) -> tuple[Program, TerminalInfo]:
    added, new_id = identifying_arguments(launcher_for(plan.target), plan.executable, plan.args)
    program = Program([plan.executable, *added, *plan.args], plan.dir, environment_of(plan, base))
    source = plan.source
    return program, TerminalInfo(
        harness=plan.target,
        kind=plan.mode,
        directory=plan.dir,
        title=source and source.title,
        session_id=plan.reopened_id or new_id,
        brief_id=brief_that_began(plan.target, plan.reopened_id) if plan.reopened_id else brief_id,
        paste=plan.paste,
    )


def installer(harness: str, base: Mapping[str, str]) -> tuple[Program, TerminalInfo]:
    """Return the program that installs the agent, if the config allows that."""
    launcher = launcher_for(harness)
    if not load_config().terminal.allow_install:
        raise BeaconError(
            f"installing is turned off. Set [terminal] allow_install in {config_path()}."
        )
    if not launcher.install:
        raise BeaconError(
            f"Beacon knows no command that installs {launcher.binary}. See {launcher.home_page}"
        )
    tool, *arguments = shlex.split(launcher.install)
    if not (path := shutil.which(tool)):
        raise BeaconError(
            f"{tool} is not on the server's PATH. Run this yourself: {launcher.install}"
        )
    home = str(Path.home())
    about = TerminalInfo(harness=harness, kind="install", directory=home, title=launcher.install)
    return Program([path, *arguments], home, dict(base)), about

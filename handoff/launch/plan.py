"""Decides how a session continues: reopened in its own runtime, or as a new one from a brief."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from ...core.config.settings import Carry
from ...core.errors import BeaconError
from ...core.fs.folders import from_windows
from ...runtimes.base.spec import Launcher
from ...runtimes.launchers import LAUNCHER_OF
from ...runtimes.markers import first_prompt
from ...sync.catalog import Entry
from ..brief.document import Brief
from ..export.brief_files import path_for, path_in_project, save_at
from ..export.briefing import Briefing
from ..export.issued_briefs import record
from .binaries import Finder
from .command_line import plain_arguments, resume_arguments, seed_arguments, takes_a_prompt

_WHY_NEW = {
    "requested": "a brief was asked for",
    "other_runtime": "it moves to another runtime",
    "runtime_log_only": "only Beacon's store still has it",
    "not_resumable": "its runtime cannot reopen it",
    "other_directory": "its runtime reopens it only in its own directory",
}


class LaunchPlan(msgspec.Struct, omit_defaults=True, kw_only=True):
    """What to run, and why. Its JSON has the same shape as agent-beacon's."""

    mode: Literal["native", "new_session", "plain"]
    reason: str | None = None
    source: Entry | None = None
    target: str
    executable: str
    args: list[str]
    dir: str
    brief_path: str | None = None
    env: dict[str, str] = {}
    """The variables to set. An empty value removes the variable."""
    paste: str | None = None
    """The first prompt, for a program that takes none on its command line."""
    warnings: list[str] = []

    @property
    def why(self) -> str | None:
        return _WHY_NEW.get(self.reason or "")

    @property
    def reopened_id(self) -> str | None:
        """The session that the agent will write to, unless the user's arguments ask for a fork."""
        is_reopened = self.mode == "native" and not {"--fork-session", "--fork"} & set(self.args)
        return self.source.id if self.source and is_reopened else None


class Launch:
    """A plan for continuing a session. Nothing is written until `prepare` is called."""

    def __init__(
        self,
        briefing: Briefing,
        *,
        new: bool = False,
        cwd: str | None = None,
        carry: Carry | None = None,
        extra: Sequence[str] = (),
        output_dir: Path | None = None,
    ) -> None:
        self._briefing = briefing
        self._brief: Brief | None = None
        entry = briefing.entry
        launcher = launcher_for(briefing.target or entry.harness)
        briefing.target = launcher.harness
        directory = working_directory(entry, cwd)
        reason = (
            "requested"
            if new or carry or briefing.fork
            else _why_not_native(entry, launcher, directory)
        )
        if not reason:
            arguments = resume_arguments(launcher, entry.id, entry.source_path, extra)
            self.plan = _plan(launcher, "native", arguments, directory, source=entry)
            return
        self._brief = briefing.brief(carry)
        is_in_project = not (launcher.reads_outside_project or output_dir)
        self._hides_from_git = is_in_project and launcher.reads_what_git_ignores
        shows_in_git = is_in_project and not self._hides_from_git
        if is_in_project:
            path = path_in_project(self._brief, directory, briefing.config.handoff.file_name)
        else:
            path = path_for(entry, output_dir)
        if shows_in_git:
            # An earlier brief may have left a pattern that hides every file of the usual name.
            path = path.with_stem(f"{path.stem}.{launcher.binary}")
        prompt = first_prompt((entry.harness, entry.id), str(path), self._brief.id)
        arguments = seed_arguments(launcher, prompt, extra)
        self.plan = _plan(launcher, "new_session", arguments, directory, source=entry)
        self.plan.reason, self.plan.brief_path = reason, str(path)
        self.plan.paste = None if takes_a_prompt(launcher) else prompt
        self.plan.warnings += self._brief.notes
        if shows_in_git:
            self.plan.warnings.append(
                f"{launcher.binary} reads no file that git ignores, so {path.name} is not "
                "hidden from git. Delete it before you commit."
            )

    @property
    def brief_id(self) -> str | None:
        return self._brief and self._brief.id

    def prepare(self) -> None:
        """Write the brief and its record, if the plan needs one."""
        if self._brief and self.plan.brief_path:
            path = Path(self.plan.brief_path)
            name = self._briefing.config.handoff.file_name if self._hides_from_git else None
            save_at(path, self._brief, hide_as=name)
            record(self._briefing, self._brief, "launch", path, self.plan.dir)


def plain_plan(harness: str, extra: Sequence[str], directory: str | None = None) -> LaunchPlan:
    """Return a plan that starts the agent with no session and no brief."""
    launcher = launcher_for(harness)
    return _plan(launcher, "plain", plain_arguments(launcher, extra), directory or os.getcwd())


def reopening_plan(harness: str, session_id: str, extra: Sequence[str]) -> LaunchPlan:
    """Return a plan that reopens the id as given, for a runtime whose files Beacon cannot read."""
    launcher = launcher_for(harness)
    return _plan(
        launcher, "native", resume_arguments(launcher, session_id, None, extra), os.getcwd()
    )


def launcher_for(harness: str) -> Launcher:
    if harness not in LAUNCHER_OF:
        raise BeaconError(
            f"Beacon cannot start {harness}. Choose with --agent: {', '.join(sorted(LAUNCHER_OF))}."
        )
    return LAUNCHER_OF[harness]


def _why_not_native(entry: Entry, launcher: Launcher, directory: str) -> str | None:
    """Return the key in `_WHY_NEW` that says why the session cannot be reopened, or None."""
    if launcher.harness != entry.harness:
        return "other_runtime"
    if entry.archived:
        return "runtime_log_only"
    is_refused = launcher.cannot_reopen and launcher.cannot_reopen in (entry.source_path or "")
    if not launcher.resume or is_refused or (entry.subagent and not launcher.reopens_subagents):
        return "not_resumable"
    is_elsewhere = os.path.realpath(directory) != os.path.realpath(entry.directory or "/")
    return "other_directory" if is_elsewhere and not launcher.reopens_elsewhere else None


def working_directory(entry: Entry, cwd: str | None) -> str:
    """Return the folder to work in, which is `cwd` or else the session's own."""
    directory = entry.directory and from_windows(entry.directory)
    if cwd:
        directory = os.path.abspath(os.path.expanduser(from_windows(cwd)))
    if directory and os.path.isabs(directory) and os.path.isdir(directory):
        return directory
    problem = (
        f"the directory {directory} does not exist" if directory else "its directory is unknown"
    )
    if entry.host and directory and not cwd:
        problem = f"it ran in {directory} on {entry.host}, and this machine has no such directory"
    raise BeaconError(
        f"cannot continue {entry.id}: {problem}. "
        "Say where to work with `beacon handoff resume --cwd DIR`."
    )


def _plan(
    launcher: Launcher,
    mode: Literal["native", "new_session", "plain"],
    arguments: list[str],
    directory: str,
    source: Entry | None = None,
) -> LaunchPlan:
    binary = Finder().find(launcher)
    executable = binary.require_path(launcher)
    environment = dict(launcher.environment)
    if binary.state == "off_path":
        # A script there most often needs the interpreter that lies beside it.
        environment["PATH"] = os.pathsep.join([os.path.dirname(executable), *os.get_exec_path()])
    unasked = f"{launcher.binary} runs tools without asking, and has no flag to change that."
    warnings = [binary.remark(launcher), launcher.runs_tools_unasked and unasked]
    return LaunchPlan(
        mode=mode,
        source=source,
        target=launcher.harness,
        executable=executable,
        args=arguments,
        dir=directory,
        env=environment,
        warnings=[warning for warning in warnings if isinstance(warning, str)],
    )

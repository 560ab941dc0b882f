"""Support for GitHub's Copilot CLI. `reader` reads its sessions."""

from ..base.spec import Launcher, Runtime

RUNTIME = Runtime(
    name="copilot",
    harness="copilot_cli",
    title="Copilot CLI",
    default_root=".copilot/session-state",
    moved_by=(("COPILOT_HOME", "session-state"),),
    root_flag="--sessions-dir",
    status_paths=(("sessions_dir", ""),),
    run_against="1.0.102",
    reads="Event logs, names and forks; a subagent's calls and tokens count as its parent's",
    name_fragment="copilot",
    name_fragment_is_fallback=True,
    launcher=Launcher(
        harness="copilot_cli",
        binary="copilot",
        start="... -i {prompt}",
        resume="--resume={id} ...",
        prompt_flags="-i --interactive -p --prompt",
        takes_positional_prompt=False,
        environment=(("COPILOT_ALLOW_ALL", ""), ("COPILOT_PLAN_THEN_AUTOPILOT", "")),
        maker="openai",
        install="npm install -g @github/copilot",
    ),
)

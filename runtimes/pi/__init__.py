"""Support for pi, the coding agent of the pi-mono project. `reader` reads its sessions."""

from ..base.spec import Launcher, Runtime

RUNTIME = Runtime(
    name="pi",
    harness="pi_cli",
    title="pi",
    default_root=".pi/agent/sessions",
    moved_by=(("PI_CODING_AGENT_SESSION_DIR", ""), ("PI_CODING_AGENT_DIR", "sessions")),
    root_flag="--sessions-dir",
    status_paths=(("sessions_dir", ""),),
    run_against="0.73.1",
    reads="Sessions, their branches, forks and compactions",
    launcher=Launcher(
        harness="pi_cli",
        binary="pi",
        install="npm install -g @earendil-works/pi-coding-agent",
        start="... {prompt}",
        resume="--session {file} ...",
        runs_tools_unasked=True,
    ),
)

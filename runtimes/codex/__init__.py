"""Describes Codex, OpenAI's coding agent.

`reader/`, `hooks.py` and `otlp.py` turn its rollouts (session files), hooks and telemetry into
events. They share `prompts.py`, `tools.py` and `outputs.py`, so they report the same facts.
"""

from ..base.spec import Launcher, Runtime

RUNTIME = Runtime(
    name="codex",
    harness="codex_cli",
    title="Codex",
    default_root=".codex",
    moved_by=(("CODEX_HOME", ""),),
    root_flag="--codex-dir",
    status_paths=(("codex_dir", ""), ("sessions_dir", "sessions")),
    handoff_flag="--codex-dir",
    run_against="0.177.3, 0.120.0",
    reads="Live, archived and zstd rollouts in three layouts; subagents, forks and rewinds",
    name_fragment="codex",
    otlp_prefix="codex",
    launcher=Launcher(
        harness="codex_cli",
        binary="codex",
        seed="... {prompt}",
        resume="resume ... {id}",
        maker="openai",
        cannot_reopen="/archived_sessions/",
        has_hook_lane=True,
        install="npm install -g @openai/codex",
        run_against="0.177.3",
    ),
)

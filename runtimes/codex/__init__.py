"""Describes Codex, OpenAI's coding agent.

`reader/`, `hooks.py` and `otlp.py` turn its rollouts (session files), hooks and telemetry into
events. They share `prompts.py`, `tools.py` and `outputs.py`, so they report the same facts.
"""

import re

from ..base.spec import Identifying, Launcher, Runtime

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
        start="... {prompt}",
        resume="resume ... {id}",
        # Otherwise one shared server has every terminal's rollout open, and runs all their hooks.
        identifying=Identifying(
            "--no-daemon", unless="--no-daemon --remote agents", since="0.177.3"
        ),
        maker="openai",
        cannot_reopen="/archived_sessions/",
        has_hook_lane=True,
        install="npm install -g @openai/codex",
        run_against="0.177.3",
    ),
)

FOLDERS = ("sessions", "archived_sessions")
ROLLOUT_NAME = re.compile(
    r"(?:rollout-)?(?:[\d-]{10}(?:T[\d-]{8})?-)?([^_]*?)(_.*)?\.jsonl(?:\.zst)?"
)


def named_ids(path: str) -> tuple[str, str | None]:
    """Return the session id in a rollout's name, and the second id that it has after a rewind."""
    found = ROLLOUT_NAME.fullmatch(path.rpartition("/")[2])
    return (found[1], found[2]) if found else ("", None)

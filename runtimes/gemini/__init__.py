"""Support for Gemini CLI, Google's coding agent.

`reader` reads its sessions, and `otlp` maps its telemetry. Qwen Code's reader shares `prompts` and
`reader/parts`.
"""

from ..base.spec import Identifying, Launcher, Runtime

RUNTIME = Runtime(
    name="gemini",
    harness="gemini_cli",
    title="Gemini CLI",
    default_root=".gemini",
    moved_by=(("GEMINI_CLI_HOME", ".gemini"),),
    root_flag="--gemini-dir",
    status_paths=(("gemini_dir", ""),),
    sibling_folders=(".cache/.gemini",),
    keeps_days=30,
    run_against="0.72.0",
    reads="Update logs, compression and checkpoints; from its format: subagents and documents",
    name_fragment="gemini",
    otlp_prefix="gemini_cli",
    launcher=Launcher(
        harness="gemini_cli",
        binary="gemini",
        start="{safe} ... -i {prompt}",
        resume="{safe} --resume {id} ...",
        safe="--approval-mode default",
        prompt_flags="-i --prompt-interactive -p --prompt",
        reads_outside_project=False,
        reads_what_git_ignores=False,
        reopens_elsewhere=False,
        identifying=Identifying(
            "--session-id {id}", unless="--session-id -r --resume --session-file", since="0.72.0"
        ),
        maker="google",
        install="npm install -g @google/gemini-cli",
        run_against="0.72.0",
    ),
)

"""Support for Qwen Code, which began as a fork of Gemini CLI. `reader` reads its sessions."""

from ..base.spec import Launcher, Runtime

RUNTIME = Runtime(
    name="qwen",
    harness="qwen_code",
    title="Qwen Code",
    default_root=".qwen",
    moved_by=(("QWEN_RUNTIME_DIR", ""), ("QWEN_HOME", "")),
    root_flag="--qwen-dir",
    status_paths=(("qwen_dir", ""), ("projects_dir", "projects")),
    run_against="0.24.4",
    reads="Transcripts; from its format: subagents, forks, rewinds and titles",
    launcher=Launcher(
        harness="qwen_code",
        binary="qwen",
        start="{safe} ... -i {prompt}",
        resume="{safe} --resume {id} ...",
        safe="--approval-mode default",
        prompt_flags="-i --prompt-interactive -p --prompt",
        reads_outside_project=False,
        reopens_elsewhere=False,
        install="npm install -g @qwen-code/qwen-code",
    ),
)

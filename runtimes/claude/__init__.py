"""Describes Claude Code, Anthropic's coding agent.

`reader/`, `hooks.py` and `otlp.py` turn its transcripts, hooks and telemetry into events. All three
interpret text with `prompts.py`, `answers.py` and `tools.py`, so they report the same facts.
Installed copies of `auto-handoff-plugin/` are compared with that folder byte for byte.
"""

from ..base.spec import Identifying, Launcher, Runtime

RUNTIME = Runtime(
    name="claude",
    harness="claude_code",
    title="Claude Code",
    default_root=".claude/projects",
    moved_by=(("CLAUDE_CONFIG_DIR", "projects"),),
    root_flag="--projects-dir",
    status_paths=(("projects_dir", ""),),
    handoff_flag="--claude-projects-dir",
    keeps_days=30,
    run_against="2.1.358",
    reads="Transcripts, subagents, forks, rewinds, task tools and queued prompts",
    name_fragment="claude",
    otlp_prefix="claude_code",
    launcher=Launcher(
        harness="claude_code",
        binary="claude",
        start="{prompt} ...",
        resume="--resume {id} ...",
        identifying=Identifying(
            "--session-id {id}",
            unless="--session-id -r --resume -c --continue --fork-session --from-pr --teleport "
            "--cloud --environment --bg --background",
        ),
        maker="anthropic",
        has_hook_lane=True,
        install="npm install -g @anthropic-ai/claude-code",
        run_against="2.1.358",
    ),
)

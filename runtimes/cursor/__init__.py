"""Support for Cursor's agent. `reader` reads its transcripts."""

from ..base.spec import Launcher, Runtime

RUNTIME = Runtime(
    name="cursor",
    harness="cursor",
    title="Cursor",
    default_root=".cursor/projects",
    moved_by=(),
    root_flag="--projects-dir",
    status_paths=(("projects_dir", ""),),
    has_times=False,
    slug_above="agent-transcripts",
    reads="Transcripts and subagents, with no results or tokens, and times only on prompts",
    aliases=("cursor_agent",),
    launcher=Launcher(
        harness="cursor",
        binary="cursor-agent",
        home_page="https://cursor.com/cli",
        start="... {prompt}",
        resume="--resume={id} ...",
        reopens_elsewhere=False,
        maker="anthropic",
    ),
)

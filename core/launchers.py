"""How each agent is started. In a command line, `...` stands for the user's own arguments."""

from typing import NamedTuple


class Launcher(NamedTuple):
    harness: str
    binary: str
    seed: str
    """Starts a session. Without `{prompt}`, the program takes no first prompt."""
    resume: str | None
    """Reopens the session `{id}`, or the one in `{file}`."""
    safe: str = ""
    """What makes it ask before it runs a tool, in every launch."""
    prompt_flags: str = ""
    """Arguments that would give it a second prompt."""
    takes_words: bool = True
    """A bare word is a second prompt too."""
    environment: tuple[tuple[str, str], ...] = ()
    """An empty value removes the variable."""
    runs_tools_unasked: bool = False
    reads_outside_project: bool = True
    reads_what_git_ignores: bool = True
    reopens_elsewhere: bool = True
    reopens_subagents: bool = False
    cannot_reopen: str | None = None
    """A part of the path of a session that it will not load."""
    id_prefix: str = ""
    other_binary: str | None = None
    maker: str | None = None
    has_hook_lane: bool = False
    install: str | None = None
    run_against: str | None = None


def _npm(package: str) -> str:
    return f"npm install -g {package}"


_GEMINI_FLAGS = "-i --prompt-interactive -p --prompt"

# fmt: off
LAUNCHERS = (
    Launcher("claude_code", "claude", "{prompt} ...", "--resume {id} ...", maker="anthropic",
             has_hook_lane=True, install=_npm("@anthropic-ai/claude-code"), run_against="2.1.358"),
    Launcher("codex_cli", "codex", "... {prompt}", "resume ... {id}", maker="openai",
             cannot_reopen="/archived_sessions/", has_hook_lane=True,
             install=_npm("@openai/codex"), run_against="0.177.3"),
    Launcher("opencode", "opencode", "... --prompt {prompt}", "--session {id} ...",
             prompt_flags="--prompt", takes_words=False, runs_tools_unasked=True,
             reopens_subagents=True, install=_npm("opencode-ai"), run_against="1.19.5"),
    Launcher("kilo", "kilo", "... --prompt {prompt}", "--session {id} ...",
             prompt_flags="--prompt", takes_words=False, reopens_subagents=True,
             install=_npm("@kilocode/cli")),
    Launcher("cline", "cline", "... -i {safe} {prompt}", "... --id {id} {safe}",
             safe="--auto-approve false", prompt_flags="-i --tui", takes_words=False,
             cannot_reopen="/tasks/", maker="anthropic", install=_npm("cline"),
             run_against="3.0.76"),
    Launcher("gemini_cli", "gemini", "{safe} ... -i {prompt}", "{safe} --resume {id} ...",
             safe="--approval-mode default", prompt_flags=_GEMINI_FLAGS,
             reads_outside_project=False, reads_what_git_ignores=False,
             reopens_elsewhere=False, maker="google",
             install=_npm("@google/gemini-cli"), run_against="0.72.0"),
    Launcher("qwen_code", "qwen", "{safe} ... -i {prompt}", "{safe} --resume {id} ...",
             safe="--approval-mode default", prompt_flags=_GEMINI_FLAGS,
             reads_outside_project=False, reopens_elsewhere=False,
             install=_npm("@qwen-code/qwen-code")),
    Launcher("pi_cli", "pi", "... {prompt}", "--session {file} ...", runs_tools_unasked=True),
    Launcher("copilot_cli", "copilot", "... -i {prompt}", "--resume={id} ...",
             prompt_flags="-i --interactive -p --prompt", takes_words=False,
             environment=(("COPILOT_ALLOW_ALL", ""), ("COPILOT_PLAN_THEN_AUTOPILOT", "")),
             maker="openai", install=_npm("@github/copilot")),
    Launcher("cursor", "cursor-agent", "... {prompt}", "--resume={id} ...",
             reopens_elsewhere=False, maker="anthropic"),
    Launcher("hermes", "hermes", "--tui ...", "--resume {id} ...",
             environment=(("HERMES_YOLO_MODE", ""),)),
    Launcher("kimi_code", "kimi", "...", "--session {id} ...", id_prefix="session_"),
    Launcher("antigravity_cli", "agy", "... -i {prompt}", "--conversation {id} ...",
             prompt_flags="-i --prompt-interactive", maker="google"),
    Launcher("qoder", "qodercli", "... -i {prompt}", "--resume {id} ...",
             prompt_flags="-i --prompt-interactive -p --print"),
    Launcher("openclaw_gateway", "openclaw",
             "tui --session beacon-handoff-{hash} ... --message {prompt}", "tui --session {id} ...",
             prompt_flags="--message --message-file", takes_words=False),
    Launcher("kiro", "kiro-cli", "chat ... {prompt}", "chat --resume-id {id} ...",
             prompt_flags="--no-interactive"),
    Launcher("grok", "grok", "{safe} ... {prompt}", "{safe} --resume {id} ...",
             safe="--permission-mode default", prompt_flags="-p --prompt", reopens_elsewhere=False),
    Launcher("goose", "goose", "run ... --interactive --text {prompt}",
             "session --resume --session-id {id} ...", takes_words=False,
             prompt_flags="-t --text -i --instructions --recipe --no-session",
             environment=(("GOOSE_MODE", "approve"),)),
    Launcher("devin-cli", "devin", "{safe} ... -- {prompt}", "{safe} --resume {id} ...",
             safe="--permission-mode auto", prompt_flags="-p --print --prompt-file"),
    Launcher("factory", "droid", "... {prompt}", "--resume={id} ..."),
    Launcher("open_interpreter", "interpreter", "... {prompt}", "resume ... {id}"),
    Launcher("command_code", "commandcode", "... {prompt}", "--session {id} ...",
             prompt_flags="-p --print --no-session", other_binary="command-code"),
    Launcher("muse_code", "muse", "{safe} ... {prompt}", "{safe} resume ... {id}",
             safe="--approval-mode on-request"),
    Launcher("prime_agent", "prime-agent", "... -- {prompt}", "--resume {id} ...",
             prompt_flags="-p --print"),
    Launcher("omp", "omp", "{safe} ... {prompt}", None, safe="--approval-mode=always-ask"),
    Launcher("openhands", "openhands", "... --task {prompt}", None, prompt_flags="-t --task",
             takes_words=False),
    Launcher("vercel_fx", "fx", "...", "--resume {id} ...", reopens_elsewhere=False),
)
# fmt: on

LAUNCHER_OF = {launcher.harness: launcher for launcher in LAUNCHERS}

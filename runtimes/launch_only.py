"""List the agents that Beacon can start, but whose sessions it does not read."""

from .base.spec import Launcher

# fmt: off
LAUNCH_ONLY = (
    Launcher("kimi_code", "kimi", "...", "--session {id} ...", id_prefix="session_"),
    Launcher("antigravity_cli", "agy", "... -i {prompt}", "--conversation {id} ...",
             prompt_flags="-i --prompt-interactive", maker="google"),
    Launcher("qoder", "qodercli", "... -i {prompt}", "--resume {id} ...",
             prompt_flags="-i --prompt-interactive -p --print"),
    Launcher("openclaw_gateway", "openclaw",
             "tui --session beacon-handoff-{hash} ... --message {prompt}", "tui --session {id} ...",
             prompt_flags="--message --message-file", takes_positional_prompt=False),
    Launcher("kiro", "kiro-cli", "chat ... {prompt}", "chat --resume-id {id} ...",
             prompt_flags="--no-interactive"),
    Launcher("grok", "grok", "{safe} ... {prompt}", "{safe} --resume {id} ...",
             safe="--permission-mode default", prompt_flags="-p --prompt", reopens_elsewhere=False),
    Launcher("goose", "goose", "run ... --interactive --text {prompt}",
             "session --resume --session-id {id} ...", takes_positional_prompt=False,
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
             takes_positional_prompt=False),
    Launcher("vercel_fx", "fx", "...", "--resume {id} ...", reopens_elsewhere=False),
)
# fmt: on

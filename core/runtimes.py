"""The runtime table. Everything that differs between agents by name is a column here."""

import os
from pathlib import Path
from typing import NamedTuple

from .errors import BeaconError


class Runtime(NamedTuple):
    name: str
    """What people type: `beacon endpoint NAME sync`."""
    harness: str
    """What is stored."""
    title: str
    reader: str
    """A module of `sync.readers`."""
    default_root: str
    """The store's folder, relative to the home folder."""
    moved_by: tuple[tuple[str, str], ...]
    """Variables that move the store, the strongest first, each with the path below its value."""
    root_flag: str
    status_paths: tuple[tuple[str, str], ...] = ()
    """The keys under which `status --json` names folders, each with its path below the root."""
    handoff_flag: str | None = None
    maker: str | None = None
    """Whose models it runs, where that is one maker's as a rule."""
    has_times: bool = True
    keeps_days: int | None = None
    """After how long the runtime deletes a transcript, unless it is told otherwise."""
    unit: str = "sessions"
    """What agent-beacon's JSON calls this runtime's sessions."""

    def root(self) -> Path:
        for variable, below in self.moved_by:
            if value := os.environ.get(variable):
                return Path(value).expanduser().absolute() / below
        return Path.home() / self.default_root


RUNTIMES = (
    Runtime(
        name="claude",
        harness="claude_code",
        title="Claude Code",
        reader="claude",
        default_root=".claude/projects",
        moved_by=(("CLAUDE_CONFIG_DIR", "projects"),),
        root_flag="--projects-dir",
        status_paths=(("projects_dir", ""),),
        handoff_flag="--claude-projects-dir",
        maker="anthropic",
        keeps_days=30,
    ),
    Runtime(
        name="codex",
        harness="codex_cli",
        title="Codex",
        reader="codex",
        default_root=".codex",
        moved_by=(("CODEX_HOME", ""),),
        root_flag="--codex-dir",
        status_paths=(("codex_dir", ""), ("sessions_dir", "sessions")),
        handoff_flag="--codex-dir",
        maker="openai",
    ),
)

BY_HARNESS = {runtime.harness: runtime for runtime in RUNTIMES}

ROOT_VARIABLES = tuple(
    dict.fromkeys(variable for runtime in RUNTIMES for variable, _ in runtime.moved_by)
)

_BY_WHOLE_NAME = {
    "claude.ai": "claude_web",
    "codex_app_server": "codex_desktop",
    "pi": "pi_cli",
    "oh_my_pi": "omp",
    "qwen": "qwen_code",
    "muse": "muse_code",
    "prime": "prime_agent",
    "omo": "omo_senpi",
    "fx": "vercel_fx",
    "dsh": "deepseek_harness",
    "kimi": "kimi_code",
    "droid": "factory",
    "agy": "antigravity_cli",
    "devin": "devin-cli",
    "hermes_agent": "hermes",
    "grok_build": "grok",
    "kilo_code": "kilo",
    "cursor_agent": "cursor",
    "open_code": "opencode",
}
_WHOLE_NAMES = {
    *("cline", "openhands", "kiro", "goose", "grok_bot", "autopilot"),
    *_BY_WHOLE_NAME.values(),
}

# The first part that a name holds decides, so the more specific come first.
_BY_PART = (
    ("cowork", "claude_cowork"),
    ("claude_agent_sdk", "claude_agent_sdk"),
    ("claude_web", "claude_web"),
    ("chatgpt", "chatgpt_web"),
    ("claude", "claude_code"),
    ("openclaw", "openclaw_gateway"),
    ("antigravity", "antigravity_cli"),
    ("codex", "codex_cli"),
    ("gemini", "gemini_cli"),
    ("vscode", "vscode_copilot"),
    ("copilot_chat", "vscode_copilot"),
    ("copilot", "copilot_cli"),
)


def harness_name(spelling: str) -> str:
    """The stored name for any spelling of a runtime. One that is not known passes through."""
    lowered = spelling.strip().lower()
    plain = lowered.replace("-", "_").replace(" ", "_")
    for name in (plain, plain.removesuffix("_cli")):
        if name in _BY_WHOLE_NAME or name in _WHOLE_NAMES:
            return _BY_WHOLE_NAME.get(name, name)
    return next((harness for part, harness in _BY_PART if part in plain), lowered)


def runtime_named(spelling: str) -> Runtime:
    if runtime := BY_HARNESS.get(harness_name(spelling)):
        return runtime
    known = ", ".join(runtime.name for runtime in RUNTIMES)
    raise BeaconError(f'Beacon has no reader for "{spelling}". Choose one of: {known}.')


def target_named(spelling: str) -> str:
    """The stored name of a runtime that work can go to. It need not have a reader."""
    known = {*BY_HARNESS, *_WHOLE_NAMES, *(harness for _, harness in _BY_PART)}
    if (harness := harness_name(spelling)) in known:
        return harness
    from .mistakes import suggestion

    raise BeaconError(f'Beacon knows no runtime "{spelling}". {suggestion(spelling, known, 99)}')

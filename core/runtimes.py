"""The runtime table. Everything that differs between agents by name is a column here."""

from .errors import BeaconError
from .runtime import Runtime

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
        keeps_days=30,
        run_against="2.1.358",
        reads="Transcripts, subagents, forks, rewinds, task tools and queued prompts",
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
        run_against="0.177.3, 0.120.0",
        reads="Live, archived and zstd rollouts in three layouts; subagents, forks and rewinds",
    ),
    Runtime(
        name="cline",
        harness="cline",
        title="Cline",
        reader="cline",
        default_root=".cline",
        moved_by=(("CLINE_DIR", ""),),
        root_flag="--cline-dir",
        status_paths=(
            ("cline_dir", ""),
            ("sessions_dir", "data/sessions"),
            ("kanban_workspaces_dir", "kanban/workspaces"),
            ("tasks_dirs", "data/tasks"),
        ),
        handoff_flag="--cline-dir",
        other_folders=tuple(
            f"{settings}/User/globalStorage/saoudrizwan.claude-dev"
            for settings in (
                *(
                    f"{system}/{editor}"
                    for system in (".config", "Library/Application Support")
                    for editor in ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
                ),
                ".vscode-server/data",
                ".cursor-server/data",
            )
        ),
        other_variables=("CLINE_DATA_DIR",),
        run_against="3.0.76, 2.18.0",
        reads="CLI sessions, subagents and older tasks; VS Code's tasks from their format, not run",
        unit="traces",
    ),
    Runtime(
        name="gemini",
        harness="gemini_cli",
        title="Gemini CLI",
        reader="gemini",
        default_root=".gemini",
        moved_by=(("GEMINI_CLI_HOME", ".gemini"),),
        root_flag="--gemini-dir",
        status_paths=(("gemini_dir", ""),),
        sibling_folders=(".cache/.gemini",),
        keeps_days=30,
        run_against="0.72.0",
        reads="Update logs, compression and checkpoints; from its format: subagents and documents",
    ),
    Runtime(
        name="qwen",
        harness="qwen_code",
        title="Qwen Code",
        reader="qwen",
        default_root=".qwen",
        moved_by=(("QWEN_RUNTIME_DIR", ""), ("QWEN_HOME", "")),
        root_flag="--qwen-dir",
        status_paths=(("qwen_dir", ""), ("projects_dir", "projects")),
        run_against="0.24.4",
        reads="Transcripts; from its format: subagents, forks, rewinds and titles",
    ),
    Runtime(
        name="pi",
        harness="pi_cli",
        title="pi",
        reader="pi",
        default_root=".pi/agent/sessions",
        moved_by=(("PI_CODING_AGENT_SESSION_DIR", ""), ("PI_CODING_AGENT_DIR", "sessions")),
        root_flag="--sessions-dir",
        status_paths=(("sessions_dir", ""),),
        run_against="0.73.1",
        reads="Sessions, their branches, forks and compactions",
    ),
    Runtime(
        name="copilot",
        harness="copilot_cli",
        title="Copilot CLI",
        reader="copilot",
        default_root=".copilot/session-state",
        moved_by=(("COPILOT_HOME", "session-state"),),
        root_flag="--sessions-dir",
        status_paths=(("sessions_dir", ""),),
        run_against="1.0.102",
        reads="Event logs, names and forks; a subagent's calls and tokens count as its parent's",
    ),
    Runtime(
        name="cursor",
        harness="cursor",
        title="Cursor",
        reader="cursor",
        default_root=".cursor/projects",
        moved_by=(),
        root_flag="--projects-dir",
        status_paths=(("projects_dir", ""),),
        has_times=False,
        reads="Transcripts and subagents, with no results or tokens, and times only on prompts",
    ),
    Runtime(
        name="opencode",
        harness="opencode",
        title="OpenCode",
        reader="opencode",
        default_root=".local/share/opencode",
        moved_by=(("XDG_DATA_HOME", "opencode"),),
        other_variables=("OPENCODE_DB",),
        root_flag="--data-dir",
        status_paths=(
            ("data_dir", ""),
            ("sqlite_path", "opencode.db"),
            ("legacy_storage_dir", "storage"),
        ),
        unit="traces",
        run_against="1.19.5, 1.1.53",
        handoff_flag="--opencode-dir",
        reads="SQLite and the older JSON folders; subagents. From the format: 2.x tables, reverts",
    ),
    Runtime(
        name="kilo",
        harness="kilo",
        title="Kilo",
        reader="opencode",
        default_root=".local/share/kilo",
        moved_by=(("XDG_DATA_HOME", "kilo"),),
        other_variables=("KILO_DB",),
        root_flag="--data-dir",
        status_paths=(
            ("data_dir", ""),
            ("sqlite_path", "kilo.db"),
            ("legacy_storage_dir", "storage"),
        ),
        unit="traces",
        run_against="7.7.9",
        reads="SQLite, as for OpenCode",
    ),
    Runtime(
        name="hermes",
        harness="hermes",
        title="Hermes",
        reader="hermes",
        default_root=".hermes",
        moved_by=(("HERMES_HOME", ""),),
        root_flag="--data-dir",
        status_paths=(("data_dir", ""), ("sqlite_path", "state.db")),
        run_against="0.19.0",
        reads="SQLite; subagents and undone turns. Tokens are one total for each session",
    ),
)

BY_HARNESS = {runtime.harness: runtime for runtime in RUNTIMES}

ROOT_VARIABLES = tuple(
    dict.fromkeys(
        variable
        for runtime in RUNTIMES
        for variable in (*dict(runtime.moved_by), *runtime.other_variables)
    )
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
    "qodercli": "qoder",
    "interpreter": "open_interpreter",
    "commandcode": "command_code",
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


def title_of(harness: str) -> str:
    return BY_HARNESS[harness].title if harness in BY_HARNESS else harness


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
    from .launchers import LAUNCHER_OF

    known = {*BY_HARNESS, *LAUNCHER_OF, *_WHOLE_NAMES, *(harness for _, harness in _BY_PART)}
    if (harness := harness_name(spelling)) in known:
        return harness
    from .mistakes import suggestion

    raise BeaconError(f'Beacon knows no runtime "{spelling}". {suggestion(spelling, known, 99)}')

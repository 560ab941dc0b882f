"""Turn any spelling of an agent's name into the one that Beacon stores."""

from ..core.errors import BeaconError
from .base.spec import Runtime
from .registry import BY_HARNESS, RUNTIMES

# These two tables are for the agents that have no folder. The names are agent-beacon's.
_OTHER_ALIASES = {
    "claude.ai": "claude_web",
    "codex_app_server": "codex_desktop",
    "oh_my_pi": "omp",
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
    "grok_build": "grok",
}
_OTHER_FRAGMENTS = (
    ("cowork", "claude_cowork"),
    ("claude_agent_sdk", "claude_agent_sdk"),
    ("claude_web", "claude_web"),
    ("chatgpt", "chatgpt_web"),
    ("openclaw", "openclaw_gateway"),
    ("antigravity", "antigravity_cli"),
    ("vscode", "vscode_copilot"),
    ("copilot_chat", "vscode_copilot"),
)

_BY_WHOLE_NAME = {
    **{name: name for name in ("openhands", "kiro", "goose", "grok_bot", "autopilot")},
    **{name: name for name in _OTHER_ALIASES.values()},
    **_OTHER_ALIASES,
    **{name: r.harness for r in RUNTIMES for name in (r.name, r.harness, *r.aliases)},
}
_FALLBACK_FRAGMENTS = {r.name_fragment for r in RUNTIMES if r.name_fragment_is_fallback}
# The first fragment that a name contains decides. Only the fallbacks come after `vscode`, because
# other agents run in that editor too: `codex_vscode` is Codex.
_BY_FRAGMENT = sorted(
    [*_OTHER_FRAGMENTS, *((r.name_fragment, r.harness) for r in RUNTIMES if r.name_fragment)],
    key=lambda pair: (pair[0] in _FALLBACK_FRAGMENTS, pair[0] == "vscode"),
)


def title_of(harness: str) -> str:
    return BY_HARNESS[harness].title if harness in BY_HARNESS else harness


def harness_name(spelling: str) -> str:
    """Return the stored name for any spelling. An unknown name is returned in lower case."""
    lowered = spelling.strip().lower()
    plain = lowered.replace("-", "_").replace(" ", "_")
    for name in (plain, plain.removesuffix("_cli")):
        if name in _BY_WHOLE_NAME:
            return _BY_WHOLE_NAME[name]
    return next((harness for part, harness in _BY_FRAGMENT if part in plain), lowered)


def runtime_named(spelling: str) -> Runtime:
    """Return the runtime with this name, or raise an error that lists those with a reader."""
    if runtime := BY_HARNESS.get(harness_name(spelling)):
        return runtime
    known = ", ".join(runtime.name for runtime in RUNTIMES)
    raise BeaconError(f'Beacon has no reader for "{spelling}". Choose one of: {known}.')


def target_named(spelling: str) -> str:
    """Return the stored name of an agent that can take a handoff. It need not have a reader."""
    from .launchers import LAUNCHER_OF

    known = {*LAUNCHER_OF, *_BY_WHOLE_NAME.values(), *(harness for _, harness in _BY_FRAGMENT)}
    if (harness := harness_name(spelling)) in known:
        return harness
    from ..core.config.validation import suggestion

    raise BeaconError(f'Beacon knows no runtime "{spelling}". {suggestion(spelling, known, 99)}')

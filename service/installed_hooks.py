"""Reports which of Beacon's hooks are installed, and whether they would deliver a brief."""

from contextlib import suppress

from ..deploy.capture.agents import chosen
from ..deploy.capture.inspection import Part, inspect
from ..deploy.capture.manage import HOOK_KINDS


def installed_hooks(agents: str, level: str) -> list[Part]:
    """Return the state of the hooks and plugins of `agents`: "auto", "all" or a list of names."""
    harnesses = {agent.runtime.harness for agent in chosen(agents)}
    return [p for p in inspect(level) if p.harness in harnesses and p.kind in HOOK_KINDS]


def hook_warnings(harness: str | None) -> list[str]:
    """Return a warning if that runtime's hooks are missing, or might not deliver a brief."""
    parts = inspect("user")
    # A server can outlive the folder in which it was started.
    with suppress(FileNotFoundError):
        parts += inspect("project")
    hooks = [p for p in parts if (p.harness, p.kind) == (harness, "hooks") and p.state != "absent"]
    if not hooks:
        return [
            f"Beacon's hooks are not installed for {harness}, so nothing will deliver this brief. "
            "Run `beacon endpoint install` before you start the session."
        ]
    if all(part.detail for part in hooks):
        return [f"the hooks in {hooks[0].path} may not deliver this brief: {hooks[0].detail}"]
    return []

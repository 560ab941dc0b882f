"""`beacon handoff`."""

import click

from .lazy import LazyGroup

_COMMANDS = {
    "auto": "auto:auto",
    "draft": "drafts:draft",
    "estimate": "briefs:estimate",
    "export": "briefs:export",
    "history": "history:history",
    "latest": "notes:latest",
    "lineage": "lineage:lineage",
    "list": "briefs:list_sessions",
    "messages": "briefs:messages",
    "prime": "notes:prime",
    "projects": "notes:projects",
    "resume": "launch:resume",
    "save": "notes:save",
}


@click.group(cls=LazyGroup, lazy=_COMMANDS)
def handoff() -> None:
    """Carry work from one session to the next, and see where it has been."""

"""`beacon handoff`."""

import click

from .lazy import LazyGroup

_COMMANDS = {
    "estimate": "briefs:estimate",
    "export": "briefs:export",
    "history": "launch:history",
    "lineage": "lineage:lineage",
    "list": "briefs:list_sessions",
    "messages": "briefs:messages",
    "resume": "launch:resume",
}


@click.group(cls=LazyGroup, lazy=_COMMANDS)
def handoff() -> None:
    """Carry work from one session to the next, and see where it has been."""

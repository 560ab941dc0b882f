"""`beacon handoff`."""

import click

from .lazy import LazyGroup

_COMMANDS = {
    "estimate": "briefs:estimate",
    "export": "briefs:export",
    "lineage": "lineage:lineage",
    "list": "briefs:list_sessions",
    "messages": "briefs:messages",
}


@click.group(cls=LazyGroup, lazy=_COMMANDS)
def handoff() -> None:
    """Carry work from one session to the next, and see where it has been."""

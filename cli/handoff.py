"""The `beacon handoff` group. Its commands are in the modules that `_COMMANDS` names."""

import click

from .lazy_group import LazyGroup

_COMMANDS = {
    "armed": "handoff_armed:armed",
    "auto": "handoff_auto:auto",
    "draft": "handoff_draft:draft",
    "estimate": "handoff_briefs:estimate",
    "export": "handoff_briefs:export",
    "history": "handoff_history:history",
    "latest": "handoff_notes:latest",
    "lineage": "handoff_lineage:lineage",
    "link": "handoff_lineage:link",
    "list": "handoff_briefs:list_sessions",
    "messages": "handoff_briefs:messages",
    "prime": "handoff_notes:prime_command",
    "projects": "handoff_notes:projects",
    "resume": "run_and_resume:resume",
    "save": "handoff_notes:save",
    "unlink": "handoff_lineage:unlink",
    "withdraw": "handoff_armed:withdraw",
}


@click.group(cls=LazyGroup, lazy=_COMMANDS)
def handoff() -> None:
    """Hand work from one session to the next, and trace it."""

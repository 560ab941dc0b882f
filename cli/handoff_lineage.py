"""`beacon handoff lineage`."""

import click

from ..handoff.lineage.chains import chains
from ..handoff.lineage.drawing import as_mermaid, as_tree
from ..store import reading
from .options import harness_option
from .output import say, say_json


@click.command()
@click.argument("session_id", metavar="[ID]", required=False)
@harness_option
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["tree", "json", "mermaid"], case_sensitive=False),
    default="tree",
    help="How to show it.",
)
def lineage(session_id: str | None, harness: str | None, format_name: str) -> None:
    """Show the chain of handoffs around one session, or every chain."""
    with reading() as database:
        found = chains(database, session_id, harness)
    if format_name == "json":
        say_json(found)
    elif format_name == "mermaid":
        say(as_mermaid(found))
    else:
        say(as_tree(found) or "No handoffs are stored yet.")

"""The `beacon handoff lineage` command."""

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
    help="Print the chains in this format. The default is tree.",
)
def lineage(session_id: str | None, harness: str | None, format_name: str) -> None:
    """Show which sessions continued which.

    This prints the chain of handoffs around the session ID, or every chain if you give no ID.
    """
    with reading() as database:
        found = chains(database, session_id, harness)
    if format_name == "json":
        say_json(found)
    elif format_name == "mermaid":
        say(as_mermaid(found))
    else:
        say(as_tree(found) or "No handoffs are stored yet.")

"""The `beacon mcp` command."""

import click

from .options import complete_runtime


@click.command()
@click.option(
    "--harness",
    metavar="NAME",
    shell_complete=complete_runtime,
    help="Name the agent that calls this server. The default is the name that the agent gives.",
)
def mcp(harness: str | None) -> None:
    """Run an MCP server for an agent.

    The server talks over standard input and output, and offers briefs, messages, search, lineage
    and blame.
    """
    from ..handoff.mcp.server import serve

    serve(harness)

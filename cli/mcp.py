"""`beacon mcp`."""

import click

from .options import complete_runtime


@click.command()
@click.option(
    "--harness",
    metavar="NAME",
    shell_complete=complete_runtime,
    help="The agent that calls. The default is the name it gives.",
)
def mcp(harness: str | None) -> None:
    """Serve briefs, messages, search and lineage to an agent, as an MCP server on stdio."""
    from ..handoff.mcp.server import serve

    serve(harness)

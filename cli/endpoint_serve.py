"""The `beacon endpoint serve` command."""

import sys
from pathlib import Path

import click

from .output import say
from .sync_output import ProblemPrinter

_PORT = click.IntRange(0, 65_535)


@click.command("serve")
@click.option(
    "--otlp-grpc-port",
    type=_PORT,
    default=4317,
    show_default=True,
    help="Receive OTLP over gRPC on this port. With 0, a free port is chosen.",
)
@click.option(
    "--otlp-http-port",
    type=_PORT,
    default=4318,
    show_default=True,
    help="Receive OTLP over HTTP on this port. With 0, a free port is chosen.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    help="Receive OTLP on this address. Any address but loopback needs a token.",
)
@click.option(
    "--token-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Read the bearer token that senders must give from this file. You can set "
    "BEACON_OTLP_TOKEN instead.",
)
@click.option("--no-sync", is_flag=True, help="Do not sync from the agents' own files.")
@click.option(
    "--dashboard-port",
    type=_PORT,
    default=8765,
    show_default=True,
    help="Host the dashboard on this port. With 0, a free port is chosen.",
)
@click.option("--no-dashboard", is_flag=True, help="Do not host the dashboard.")
def serve_command(
    otlp_grpc_port: int,
    otlp_http_port: int,
    host: str,
    token_file: Path | None,
    no_sync: bool,
    dashboard_port: int,
    no_dashboard: bool,
) -> None:
    """Run Beacon's server until you stop it.

    The server receives OTLP and hook events, watches the agents' own files, delivers alerts, and
    hosts the dashboard.
    """
    from ..ingest.otlp.server import Listening
    from ..service.serve import receiver_token, serve
    from .dashboard import report_stopped_agents

    token = receiver_token(token_file)

    def announce(bound: Listening, url: str | None) -> None:
        say(f"OTLP on {bound.host}: gRPC port {bound.grpc_port}, HTTP port {bound.http_port}")
        if url:
            # This goes to a service's log, so the token stays out of it.
            say(f"Dashboard on {url}; `beacon dashboard` signs you in.")
        sys.stdout.flush()

    listening = Listening(host, otlp_grpc_port, otlp_http_port, token)
    serve(
        listening,
        announce,
        ProblemPrinter().print_new,
        report_stopped_agents,
        syncs=not no_sync,
        dashboard_port=None if no_dashboard else dashboard_port,
    )

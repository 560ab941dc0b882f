"""`beacon endpoint serve`."""

import sys
from pathlib import Path

import click

from .output import say
from .sync import Complaints

_PORT = click.IntRange(0, 65_535)


@click.command("serve")
@click.option("--otlp-grpc-port", type=_PORT, default=4317, show_default=True, help="0 picks one.")
@click.option("--otlp-http-port", type=_PORT, default=4318, show_default=True, help="0 picks one.")
@click.option("--host", default="127.0.0.1", help="The address. Any but loopback needs a token.")
@click.option(
    "--token-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Holds the bearer token that senders must give. Or set BEACON_OTLP_TOKEN.",
)
@click.option("--no-sync", is_flag=True, help="Do not poll the runtimes' own stores.")
@click.option("--dashboard-port", type=_PORT, default=8765, show_default=True, help="0 picks one.")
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
    """Receive OTLP and hooks, watch the runtimes' stores, and deliver alerts, until stopped."""
    from ..ingest.otlp.server import Listening
    from ..service.serve import receiver_token, serve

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
        Complaints().tell,
        syncs=not no_sync,
        dashboard_port=None if no_dashboard else dashboard_port,
    )

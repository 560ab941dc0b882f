"""`beacon dashboard`."""

import sys
import threading
import webbrowser

import click

from ..service.dashboard import run_dashboard, signed_in
from .output import say


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65_535), default=8765, show_default=True, help="0 picks one."
)
@click.option("--no-open", is_flag=True, help="Print the link, and open no browser.")
def dashboard(port: int, no_open: bool) -> None:
    """Open a local page of sessions, lineage, alerts and usage, until stopped."""
    show_dashboard(port, opens=not no_open)


def show_dashboard(port: int, *, opens: bool) -> None:
    def announce(url: str) -> None:
        say(f"Dashboard: {signed_in(url)}")
        sys.stdout.flush()
        if opens:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[signed_in(url, once=True)]).start()

    run_dashboard(port, announce)

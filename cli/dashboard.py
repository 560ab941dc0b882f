"""The `beacon dashboard` command."""

import sys
import threading
import webbrowser
from contextlib import suppress

import click

from ..service.dashboard import run_dashboard, sign_in_link
from .output import say


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8765,
    show_default=True,
    help="Listen on this port. With 0, a free port is chosen.",
)
@click.option("--no-open", is_flag=True, help="Print the link without opening a browser.")
def dashboard(port: int, no_open: bool) -> None:
    """Open the dashboard in your browser.

    It shows sessions, lineage, alerts and usage, and runs on this machine until you stop it.
    """
    show_dashboard(port, open_browser=not no_open)


def show_dashboard(port: int, *, open_browser: bool) -> None:
    """Serve the dashboard and print its link. With `open_browser`, open it too."""

    def announce(url: str) -> None:
        say(f"Dashboard: {sign_in_link(url)}")
        sys.stdout.flush()
        if open_browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[sign_in_link(url, once=True)]).start()

    run_dashboard(port, announce, report_stopped_agents)


def report_stopped_agents(count: int) -> None:
    """Say how many agents ended with the server. Its output may be closed by now."""
    if count:
        agents, them = ("1 agent", "it") if count == 1 else (f"{count} agents", "them")
        with suppress(OSError):
            say(f"Stopped {agents}. The dashboard offers to reopen {them} when it runs again.")
            sys.stdout.flush()

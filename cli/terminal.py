"""`beacon terminal`."""

import click

from ..terminal import xterm
from .output import say


@click.group()
def terminal() -> None:
    """Run agents in the dashboard."""


@terminal.command()
def setup() -> None:
    """Install xterm.js, which draws the terminals, with npm, and check its hashes."""
    verb = "Installed" if xterm.set_up() else "Already installed"
    say(f"{verb}: xterm.js {xterm.VERSION}, verified, in {xterm.folder()}.")

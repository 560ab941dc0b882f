"""The `beacon terminal` commands."""

import click

from ..terminal import xterm
from .output import say


@click.group()
def terminal() -> None:
    """Set up the dashboard's terminals, in which agents can run."""


@terminal.command()
def setup() -> None:
    """Install xterm.js, which the dashboard's terminals need.

    Beacon installs it with npm, and checks the hashes of its files.
    """
    verb = "Installed" if xterm.set_up() else "Already installed"
    say(f"{verb}: xterm.js {xterm.VERSION}, verified, in {xterm.folder()}.")

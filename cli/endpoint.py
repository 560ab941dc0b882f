import click

from .lazy import LazyGroup


@click.group(cls=LazyGroup, lazy={"schedule": "schedule:schedule"})
def endpoint() -> None:
    """Capture from one runtime, and set up capture on this machine."""

"""`beacon handoff`."""

import click

from .lazy import LazyGroup


@click.group(cls=LazyGroup, lazy={"lineage": "lineage:lineage"})
def handoff() -> None:
    """Follow work from one session to the next."""

"""Defines the options that find a session, and say how much of it a brief carries."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..core.config.settings import CARRIES
from ..core.model.times import parse_moment
from ..runtimes.launchers import LAUNCHERS
from ..runtimes.names import target_named
from ..runtimes.registry import BY_HARNESS, RUNTIMES
from ..sync.catalog import Catalog
from .options import completing, converted, harness_option, in_the_zone, store_dir_option
from .output import note, warn

complete_target = completing(
    {runtime.name for runtime in RUNTIMES}
    | {launcher.harness for launcher in LAUNCHERS if launcher.harness not in BY_HARNESS}
)
carry_option = click.option(
    "--carry",
    type=click.Choice(CARRIES, case_sensitive=False),
    help="Choose how much of the session the brief holds. The default is distilled_tail.",
)
from_message_option = click.option(
    "--from-message",
    type=int,
    metavar="N",
    help="Leave out what follows message N, counting from 1.",
)
from_time_option = click.option(
    "--from-time",
    metavar="WHEN",
    callback=in_the_zone(parse_moment),
    help="Leave out what happened after this time.",
)


def target_option(*, required: bool) -> Callable[[Any], Any]:
    return click.option(
        "--to",
        "target",
        metavar="RUNTIME",
        required=required,
        callback=converted(target_named),
        shell_complete=complete_target,
        help="Name the runtime that will continue the work.",
    )


def with_catalog(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say where sessions are, and pass the command a `catalog` instead.

    The catalog's warnings are printed when the command ends.
    """
    movable = [runtime for runtime in RUNTIMES if runtime.handoff_flag]

    @wraps(command)
    def run(roots: dict[str, Path], **options: Any) -> None:
        for runtime in movable:
            if root := options.pop(f"root_of_{runtime.name}"):
                roots[runtime.harness] = root
        catalog = Catalog(roots, on_latest=note)
        catalog.warnings += [
            f"{root} does not exist." for root in roots.values() if not root.exists()
        ]
        try:
            command(catalog=catalog, **options)
        finally:
            for warning in dict.fromkeys(catalog.warnings):
                warn(warning)

    for runtime in movable:
        click.option(
            str(runtime.handoff_flag),
            f"root_of_{runtime.name}",
            type=click.Path(path_type=Path),
            help=f"Read {runtime.title}'s sessions from this folder.",
        )(run)
    return harness_option(store_dir_option(run))

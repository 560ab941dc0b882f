"""The options by which `handoff` commands find a session, and say how much of it to carry."""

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
from .options import completing, converted, harness_option, store_dir_option
from .output import warn

complete_target = completing(
    {runtime.name for runtime in RUNTIMES}
    | {launcher.harness for launcher in LAUNCHERS if launcher.harness not in BY_HARNESS}
)
carry_option = click.option(
    "--carry",
    type=click.Choice(CARRIES, case_sensitive=False),
    help="How much the brief holds. The default is distilled_tail.",
)
from_message_option = click.option(
    "--from-message", type=int, metavar="N", help="Fork after this message, counted from 1."
)
from_time_option = click.option(
    "--from-time", metavar="WHEN", callback=converted(parse_moment), help="Fork as of this time."
)


def target_option(*, required: bool) -> Callable[[Any], Any]:
    return click.option(
        "--to",
        "target",
        metavar="RUNTIME",
        required=required,
        callback=converted(target_named),
        shell_complete=complete_target,
        help="The runtime that will take the work up.",
    )


def with_catalog(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that move the runtimes' stores, and passes a `catalog` in their place."""
    movable = [runtime for runtime in RUNTIMES if runtime.handoff_flag]

    @wraps(command)
    def run(roots: dict[str, Path], **options: Any) -> None:
        for runtime in movable:
            if root := options.pop(f"root_of_{runtime.name}"):
                roots[runtime.harness] = root
        catalog = Catalog(roots)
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
            help=f"Where {runtime.title}'s sessions are.",
        )(run)
    return harness_option(store_dir_option(run))

"""`beacon fleet`."""

import click

from ..forward.fleet.trino import create_views
from .output import say


@click.group()
def fleet() -> None:
    """Look after the Parquet files that many machines upload."""


@fleet.command()
@click.option("--trino", "url", required=True, metavar="URL", help="The coordinator.")
@click.option("--location", required=True, metavar="S3_URL", help="Where the machines upload.")
def init(url: str, location: str) -> None:
    """Create facts, sessions, handoffs, lineage and alerts on Trino. Safe to run again."""
    say(f"Created facts, sessions, handoffs, lineage and alerts in {create_views(url, location)}.")


@fleet.command()
@click.option("--location", required=True, help="The folder or S3 URL where the machines upload.")
def compact(location: str) -> None:
    """Merge the small files of past days. Machines may keep writing meanwhile."""
    from ..forward.fleet import compaction

    done = compaction.compact(location)
    say(
        f"Merged {done.files_merged:,} files of {done.bytes_before:,} bytes "
        f"into {done.files_written:,} of {done.bytes_after:,}."
    )

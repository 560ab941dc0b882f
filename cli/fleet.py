"""The `beacon fleet` commands."""

import click

from ..forward.fleet.trino import create_views
from .output import say


@click.group()
def fleet() -> None:
    """Manage the Parquet files that many machines upload."""


@fleet.command()
@click.option(
    "--trino",
    "url",
    required=True,
    metavar="URL",
    help="Connect to the Trino coordinator at this URL.",
)
@click.option(
    "--location",
    required=True,
    metavar="S3_URL",
    help="Read the files that the machines upload to this S3 URL.",
)
def init(url: str, location: str) -> None:
    """Create the fleet's views on Trino.

    The views are facts, sessions, usage, handoffs, lineage, chains, chain_sessions and alerts. It
    is safe to run this again.
    """
    views = "facts, sessions, usage, handoffs, lineage, chains, chain_sessions and alerts"
    say(f"Created {views} in {create_views(url, location)}.")


@fleet.command()
@click.option(
    "--location",
    required=True,
    help="Merge the files in this folder or S3 URL, where the machines upload.",
)
def compact(location: str) -> None:
    """Merge the small files of past days.

    Machines can keep uploading while this runs.
    """
    from ..forward.fleet import compaction

    done = compaction.compact(location)
    say(
        f"Merged {done.files_merged:,} files of {done.bytes_before:,} bytes "
        f"into {done.files_written:,} of {done.bytes_after:,}."
    )

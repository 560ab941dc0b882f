"""`beacon handoff draft`: the halves of a save, for the Claude Code plugin. Not a public door."""

import os

import click
import msgspec

from ..core.config.settings import load_config
from ..core.errors import BeaconError
from ..core.fs.textfile import read_stdin
from ..handoff.notes import drafting
from .options import harness_option
from .output import say_json


class _Outcome(msgspec.Struct):
    attempt: drafting.Attempt
    draft: str | None = None
    failure: str | None = None


@click.group(hidden=True)
def draft() -> None:
    """The steps of an automatic handoff, as the plugin takes them."""


@draft.command()
@click.argument("window", type=int)
def threshold(window: int) -> None:
    """Print the threshold for a context window of this size, or null."""
    say_json({"threshold": load_config().auto_handoff.threshold(window)})


@draft.command()
@click.argument("session")
@harness_option
def begin(session: str, harness: str | None) -> None:
    """Print an attempt: what to ask a fork of the session, and the cutoff."""
    if not harness:
        raise click.UsageError("Name the session's runtime with --harness.")
    say_json(drafting.begin((harness, session), os.getcwd()))


@draft.command()
def finish() -> None:
    """Read {attempt, draft, failure} from stdin, save, and print where."""
    try:
        outcome = msgspec.json.decode(read_stdin(), type=_Outcome)
    except (ValueError, RecursionError) as error:
        raise BeaconError(f"stdin is not an attempt with its draft: {error}.") from None
    say_json(drafting.finish(outcome.attempt, outcome.draft, outcome.failure))

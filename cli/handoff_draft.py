"""The hidden `beacon handoff draft` commands, with which the Claude Code plugin saves a note.

They are not a public interface.
"""

import os

import click
import msgspec

from ..core.config.settings import load_config
from ..core.errors import BeaconError
from ..core.fs.textfile import read_stdin
from ..handoff.notes import auto_save
from .options import harness_option
from .output import say_json


class _Outcome(msgspec.Struct):
    """What the plugin sends to `finish`: the attempt, and its draft or why there is none."""

    attempt: auto_save.Attempt
    draft: str | None = None
    failure: str | None = None


@click.group(hidden=True)
def draft() -> None:
    """Run the steps of an automatic handoff for the plugin."""


@draft.command()
@click.argument("window", type=int)
def threshold(window: int) -> None:
    """Print the threshold for a context window of this size.

    The threshold is null if none is set.
    """
    say_json({"threshold": load_config().auto_handoff.threshold(window)})


@draft.command()
@click.argument("session")
@harness_option
def begin(session: str, harness: str | None) -> None:
    """Begin an attempt to save a note, and print it.

    The attempt holds the prompt for a fork of the session, and the cutoff.
    """
    if not harness:
        raise click.UsageError("Name the session's runtime with --harness.")
    say_json(auto_save.begin((harness, session), os.getcwd()))


@draft.command()
def finish() -> None:
    """Save the note, and print where it is.

    This reads a JSON object with attempt, draft and failure from standard input.
    """
    try:
        outcome = msgspec.json.decode(read_stdin(), type=_Outcome)
    except (ValueError, RecursionError) as error:
        raise BeaconError(f"stdin is not an attempt with its draft: {error}.") from None
    say_json(auto_save.finish(outcome.attempt, outcome.draft, outcome.failure))

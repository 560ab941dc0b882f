"""The `beacon handoff save`, `latest`, `projects` and `prime` commands, which work on notes."""

import os
import sys
from pathlib import Path

import click

from ..core.model.text import printable
from ..handoff.notes.priming import prime
from ..handoff.notes.projects import find_project
from ..service.notes import projects_with_notes, save_draft_file
from .options import json_option, session_harness_option
from .output import note, say, say_json, say_table, warn

_project_option = click.option(
    "--project",
    help="Use the project of this name. The default is the current folder's project.",
)


@click.command()
@click.option(
    "--file", type=click.Path(path_type=Path), required=True, help="Read the draft from this file."
)
@click.option("--slug", required=True, help="Put these few words in the note's file name.")
@_project_option
@click.option("--key", help="Save only once for this key, even if the command is repeated.")
@click.option("--cutoff", help="Give the id of the last transcript record that the draft covers.")
@click.option("--session", metavar="ID", help="Link the note to this session, which it comes from.")
@session_harness_option
def save(
    file: Path,
    slug: str,
    project: str | None,
    key: str | None,
    cutoff: str | None,
    session: str | None,
    harness: str | None,
) -> None:
    """Save a handoff note that an agent drafted.

    The draft is checked and redacted, and the path of the note is printed.
    """
    path = save_draft_file(
        file,
        slug,
        project=project,
        key=key,
        cutoff=cutoff,
        session=session,
        harness=harness,
        on_warning=warn,
        on_latest=note,
    )
    say(str(path))


@click.command()
@_project_option
def latest(project: str | None) -> None:
    """Print the path of a project's newest handoff note."""
    say(str(find_project(project).newest()))


@click.command()
@json_option
def projects(as_json: bool) -> None:
    """List the projects that have handoff notes."""
    rows = projects_with_notes()
    if as_json:
        say_json(rows)
    elif rows:
        say_table(
            ("PROJECT", "LATEST", "ROOT"), ([r["project"], r["title"], r["root"]] for r in rows), 70
        )
    else:
        say("No project has a handoff yet.")


@click.command("prime")
@click.argument("project", required=False)
@click.option(
    "--session",
    metavar="ID",
    help="Name the session that continues the work. This needs --harness.",
)
@session_harness_option
def prime_command(project: str | None, session: str | None, harness: str | None) -> None:
    """Print what a new session needs to resume a project.

    This is the project's newest handoff note, its decisions, and whatever was said after the note
    was written.
    """
    if session and not harness:
        raise click.UsageError("--session needs --harness.")
    sys.stdout.write(printable(prime(find_project(project), os.getcwd(), harness, session)))

"""The `beacon handoff lineage`, `link` and `unlink` commands."""

import click

from ..core.model.links import CONTINUATION, KINDS, Kind
from ..handoff.lineage.drawing import as_mermaid, as_tree
from ..handoff.lineage.manual_links import set_link
from ..handoff.lineage.search import ORDERS, Order, find_chains
from ..store import reading
from .options import as_utf8, converted, harness_option, timezone_option
from .output import say, say_json

_NO_LINKS = """\
No handoffs are stored yet. `beacon sync` links two sessions when the later one:
  - starts from a plan that the earlier one wrote, or imports it
  - is given its brief, its handoff file or a long passage of its reply
  - is started by one of its commands, such as `codex exec`
To hand work over now, run `beacon handoff resume latest --agent codex`.
To link two sessions yourself, run `beacon handoff link SOURCE TARGET`."""


@click.command()
@click.argument("session_id", metavar="[ID]", required=False)
@harness_option
@click.option(
    "--search",
    "text",
    metavar="TEXT",
    callback=converted(as_utf8),
    help="Show only chains with a session whose title or id has all of these words.",
)
@click.option(
    "--project",
    metavar="PROJECT",
    callback=converted(as_utf8),
    help="Show only chains with a session in this project. Give its name, the end of its name, "
    "or a folder.",
)
@click.option(
    "--sort",
    "order",
    type=click.Choice(ORDERS, case_sensitive=False),
    default="oldest",
    help="Put the oldest chain first, which is the default, or the one that was last active.",
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["tree", "json", "mermaid"], case_sensitive=False),
    default="tree",
    help="Print the chains in this format. The default is tree.",
)
@timezone_option
def lineage(
    session_id: str | None,
    harness: str | None,
    text: str | None,
    project: str | None,
    order: Order,
    format_name: str,
) -> None:
    """Show which sessions continued which, and why they are linked.

    This prints the chain of handoffs around the session ID, or every chain if you give no ID.
    """
    with reading() as database:
        found = find_chains(database, session_id, harness, text=text, project=project, order=order)
    if format_name == "json":
        say_json(found)
    elif format_name == "mermaid":
        say(as_mermaid(found))
    else:
        say(as_tree(found) or ("No chain matches." if text or project or harness else _NO_LINKS))


@click.command()
@click.argument("source")
@click.argument("target")
@click.option(
    "--kind",
    type=click.Choice(KINDS, case_sensitive=False),
    default=CONTINUATION,
    help="Say how the work passed to TARGET. The default is continuation.",
)
def link(source: str, target: str, kind: Kind) -> None:
    """Record that the session TARGET took work from the session SOURCE.

    Each is the id of a synced session, or a unique prefix of six or more characters.
    """
    pair = set_link(source, target, kind)
    say(f"Linked {' '.join(pair.source)} to {' '.join(pair.target)}, as {kind}.")


@click.command()
@click.argument("source")
@click.argument("target")
def unlink(source: str, target: str) -> None:
    """Remove the link from the session SOURCE to the session TARGET.

    No later sync brings the link back. Only `beacon handoff link` does.
    """
    pair = set_link(source, target, None)
    say(f"Removed the link from {' '.join(pair.source)} to {' '.join(pair.target)}.")
